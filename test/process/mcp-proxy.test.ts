import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { expect, onTestFinished, test } from "vitest";
import { proxyHttp } from "../../src/mcp/http-proxy.ts";
import { tryListing } from "../../src/mcp/listing.ts";
import { outcomeOf } from "../../src/mcp/results.ts";
import { Witness } from "../../src/mcp/witness.ts";
import { scratchFolder } from "../unit/scratch.ts";

const tool = (name) => ({ name, inputSchema: { type: "object" } });
const content = [{ type: "text", text: "found" }];

/** Serves streamable HTTP at /mcp/, to which /mcp redirects, and SSE at /sse. Its first page has the cursor "". */
async function serve(idOf = (id) => id) {
  let events;
  const handle = async (request, response) => {
    if (request.url === "/mcp") return response.writeHead(307, { location: "/mcp/" }).end();
    if (request.url === "/sse" && request.method === "GET") {
      events = response.writeHead(200, { "content-type": "text/event-stream" });
      return events.write(`event: endpoint\ndata: ${origin}/messages\n\n`);
    }
    if (request.url === "/sse" || request.method !== "POST") return response.writeHead(405).end();
    const { id, method, params } = await json(request);
    const serverInfo = { name: "notes", version: "1" };
    const result = {
      initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo },
      "tools/list": params?.cursor === "" ? { tools: [tool("second")] } : { tools: [tool("first")], nextCursor: "" },
      "tools/call": { content },
    }[method];
    const answer = result && JSON.stringify({ jsonrpc: "2.0", id: idOf(id), result });
    if (answer && request.url === "/mcp/")
      return response.writeHead(200, { "content-type": "application/json" }).end(answer);
    response.writeHead(202).end();
    if (answer) events.write(`event: message\ndata: ${answer}\n\n`);
  };
  const server = createServer((request, response) => void handle(request, response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${server.address().port}`;
  return origin;
}

const setupOf = (url) => ({
  name: "notes",
  entry: { url, headers: {}, env: {} },
  folder: scratchFolder(),
  allowedHosts: [],
  tapping: { claims: [] },
});

test.each([
  ["/mcp", "streamable-http"],
  ["/sse", "sse"],
])('a server at %s is listed over %s, past the cursor ""', async (path, transport) => {
  const { listed } = await tryListing(setupOf((await serve()) + path));
  expect(listed).toMatchObject({ transport, tools: [tool("first"), tool("second")] });
});

test.each([
  ["behind a 307", "/mcp", StreamableHTTPClientTransport, undefined],
  ['that answers 3 as "3"', "/mcp/", StreamableHTTPClientTransport, String],
  ["over SSE", "/sse", SSEClientTransport, undefined],
])("the proxy witnesses each call to a server %s", async (_title, path, Transport, idOf) => {
  const witness = new Witness({ timeoutMs: 3000, outputSchemaOf() {}, newDenials: () => [], async announce() {} });
  const proxy = await proxyHttp(setupOf((await serve(idOf)) + path), witness);
  const client = new Client({ name: "test", version: "1" });
  onTestFinished(() => client.close().then(() => proxy.stop()));
  await client.connect(new Transport(new URL(proxy.entry.url)));

  const results = await Promise.all(["first", "second"].map((name) => client.callTool({ name })));

  expect(results).toEqual([{ content }, { content }]);
  expect(witness.calls.map(({ outcome }) => outcome?.text)).toEqual(["found", "found"]);
});

test("a result is held against its outputSchema as JSON Schema 2020-12, apart from formats", () => {
  const pair = { type: "array", prefixItems: [{ type: "number" }, { type: "string" }], items: false };
  const schema = { type: "object", properties: { pair, at: { type: "string", format: "date-time" } } };
  const lossOf = (structuredContent) => outcomeOf({ result: { content, structuredContent } }, schema).loss;
  expect(lossOf({ pair: [1, "a"], at: "2026-01-01 10:00" })).toBeUndefined();
  expect(lossOf({ pair: ["a", "a"] })).toMatchObject({ kind: "against-output-schema" });
});
