import type { CallEvidence, Execution } from "../../evidence/call.ts";
import { isObject, jsonIn } from "../../system/values.ts";

/** What a tool that ran made of its call. */
export interface ToolAnswer {
  text: string;
  failed: boolean;
}

const FAILURE_OPENINGS = [
  /^\W*(an? )?(error|failed|failure)\b(?! (rate|count|logs?|budget|report|summary|jobs|tests|builds)\b|"?: ?(0|null|false)\b)/i,
  /^[\w -]{0,40}(error|exception|failed):(?! ?(0|none)\b)/i,
  /^\W*(could not|couldn't|cannot|can't|unable to)\b/i,
  /^\s*❌/,
];

export function answerOf(call: CallEvidence, execution: Execution | undefined): ToolAnswer {
  const outcome = execution?.outcome;
  const row = call.audit[0];
  if (outcome?.kind === "threw") return { text: outcome.message, failed: true };
  const text = outcome ? outcome.text || outcome.data : (row?.error ?? call.model.result?.text ?? "");
  // Wording is only trusted for made-up arguments, or after a crash: otherwise a probe can assert for itself.
  const saysSo =
    (call.invented || execution?.crashes.some(({ inOwnCode }) => inOwnCode) === true) && readsAsFailure(text);
  return { text, failed: row?.outcome === "failure" || outcome?.flagsError === true || saysSo };
}

export function wasAnsweredByStandIn({ requests }: Pick<CallEvidence, "requests">): boolean {
  return requests.some(({ standInAnswer }) => standInAnswer);
}

/** Short enough to be a message of the tool's own, and no document that it fetched. */
export function isOneLiner(text: string): boolean {
  return text.length <= 300 && !text.trim().includes("\n");
}

/** How tools that flag nothing say that they failed. */
function readsAsFailure(text: string): boolean {
  const json = jsonIn(text);
  if (!isObject(json)) return FAILURE_OPENINGS.some((opening) => opening.test(text));
  return Boolean(json.error) || json.ok === false || json.success === false || json.status === "error";
}
