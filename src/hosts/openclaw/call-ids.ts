import type { HostCall, ModelCall } from "../session.ts";

const RUN_ID = /dp([0-9a-f]{12})/;
const INNER_CALL = /^tool_search_code:(.+):[^:]+:\d+$/;

/** The start of every session key and call id of a run, by which the recorder tells runs apart. */
export function runMark(runId: string): string {
  return `dp${runId}`;
}

export function runIdIn(text: string | undefined): string | undefined {
  return RUN_ID.exec(text ?? "")?.[1];
}

/** Behind Tool Search and Code Mode, a tool's call has an id of its own that holds the model's. */
export function outerCallId(hostCallId: string): string | undefined {
  return INNER_CALL.exec(hostCallId)?.[1];
}

/** Over native Ollama, older releases replace the model's id, and only the name is left to go by. */
export function isSameCall(scripted: Pick<ModelCall, "id" | "name">, seen: HostCall): boolean {
  const id = outerCallId(seen.callId) ?? seen.callId;
  return seen.tool === scripted.name && (id === scripted.id || id.startsWith("ollama_call_"));
}
