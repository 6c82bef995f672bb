import type { Call, HandlerCall } from "./protocol.ts";

/** What the matchers have said against the calls of this worker's current test. */
const rejections: { callId: string; message: string }[] = [];

export function noteRejection(call: Call | HandlerCall, message: string): void {
  if ("callId" in call) rejections.push({ callId: call.callId, message });
}

/** The call over which a matcher ended the test, if one did: a test may also catch a rejection. It starts the next test's record. */
export function takeRejectedCall(failure: string | undefined): string | undefined {
  return rejections.splice(0).findLast(({ message }) => failure?.includes(message))?.callId;
}
