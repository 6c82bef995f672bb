import type { HostCall } from "../session.ts";

const INNER_CALL = /^tool_search_code:(.+):[^:]+:\d+$/;

/** Behind Tool Search and Code Mode, a tool's call has an id of its own that holds the model's. */
export function outerCallId(hostCallId: string): string | undefined {
  return INNER_CALL.exec(hostCallId)?.[1];
}

/** Over native Ollama, older releases replace the model's id, and only the name is left to go by. */
export function hostCall({ callId, tool }: Required<HostCall>): HostCall {
  const id = outerCallId(callId) ?? callId;
  return { tool, callId: id.startsWith("ollama_call_") ? undefined : id };
}
