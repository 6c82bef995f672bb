export { connectMock, type MockClient } from "./client.ts";
export { isFor, type MockDefinition, type RecordedRequest, startMock, unknownRequest } from "./server.ts";
