import type { CallEvidence, DeliveredResult, Returned } from "../../evidence/call.ts";
import { partsOf } from "../../evidence/forms.ts";
import { quoted, shorten } from "../../system/values.ts";
import { type Finding, finding } from "../finding.ts";
import { isOneLiner } from "./answer.ts";
import type { RanCall } from "./subject.ts";

export function checkResult({ call, execution, host, answer }: RanCall): Finding | undefined {
  const returned = execution?.outcome?.kind === "returned" ? execution.outcome : undefined;
  if (returned?.exceededLimitMb !== undefined) {
    return finding("bad-result", {
      message: `${quoted([call.tool])} returned more than ${returned.exceededLimitMb} MB, the most that dispatch-probe passes on to the host.`,
      fix: "return a page or a summary, or write the data to a file and return its path",
    });
  }
  if (returned?.loss) {
    const { what, fix, isCertain } = returned.loss;
    return finding("bad-result", {
      severity: isCertain ? "error" : "warning",
      message: `${quoted([call.tool])} returned ${what}.`,
      fix,
    });
  }
  const misprinted = returned && !answer.failed ? misprintedIn(returned.text, call) : undefined;
  if (misprinted) {
    return finding("bad-result", {
      message: `${quoted([call.tool])} answered with ${misprinted} in place of a value: ${shorten(answer.text, 200)}`,
      fix: misprinted.includes("Promise")
        ? "await the promise before it goes into the text"
        : "put the object's fields into the text, or pass it through JSON.stringify",
    });
  }
  const problem = problemWith(returned, call.model.result, answer.failed);
  if (!problem) return undefined;
  const fix = `return ${host.wording.resultShape}`;
  return finding("bad-result", {
    message: `${quoted([call.tool])} ${problem}`,
    fix:
      partsOf(call.form).surface === "code-mode"
        ? `${fix}; code sees only the details, so put the whole answer there or leave them out`
        : fix,
  });
}

/** A host may end over a result that it cannot use. The result is then the fault to name. */
export function checkFatalResult({ call, execution, host }: RanCall): Finding | undefined {
  const outcome = execution?.outcome;
  if (call.disruption?.kind !== "host-crashed" || outcome?.kind !== "returned" || !outcome.oddShape) return undefined;
  return finding("bad-result", {
    message: `${quoted([call.tool])} returned ${outcome.oddShape}, which takes ${host.wording.process} down: ${call.disruption.detail}`,
    fix: `return ${host.wording.resultShape}`,
  });
}

/** What the engine prints for an object that is put into a text, where it stands as a value and not in a sentence. */
function misprintedIn(text: string, { args, requests }: CallEvidence): string | undefined {
  const inPlaceOfValue = /(?<![`'])\[object (?:Promise|Object|Response)\](?=[ \t]*(?:$|[,.;)"\]]|\[object))/m;
  const printed =
    (isOneLiner(text) ? /(?<![`'"])\[object Promise\]/.exec(text) : undefined) ?? inPlaceOfValue.exec(text);
  if (!printed || JSON.stringify(args).includes(printed[0])) return undefined;
  // A real service may have sent these very words, and the stand-in may have put an object where a text belongs.
  const mayBeGiven = requests.some(({ standInAnswer }) => !standInAnswer || printed[0] === "[object Object]");
  const isAll = text.replaceAll(printed[0], "").replaceAll(/[\s,]/g, "") === "";
  return isAll ||
    (!mayBeGiven && (isOneLiner(text) || countOf(printed[0], text) > 1 || text.endsWith(": ", printed.index)))
    ? printed[0]
    : undefined;
}

function countOf(part: string, text: string): number {
  return text.split(part).length - 1;
}

function problemWith(
  returned: Returned | undefined,
  delivered: DeliveredResult | undefined,
  failed: boolean,
): string | undefined {
  if (!delivered) return "ran, but no result reached the model.";
  const got = `the model got: ${shorten(delivered.text.replaceAll(/\s+/g, " "), 200) || "nothing"}`;
  if (!returned) return delivered.isHostError && !failed ? `ran, but ${got}` : undefined;
  const said = [...wordsOf(returned.text), ...wordsOf(returned.data)];
  const what = returned.oddShape ?? "a result";
  if (returned.text.trim() === "" && returned.data === "" && !returned.hasMedia) {
    // An empty text is a true answer, as of an empty file or a search with no hits.
    return returned.oddShape ? `returned ${what}, so ${got}` : undefined;
  }
  if (delivered.isHostError && (!failed || returned.oddShape))
    return `returned ${what} that the host could not pass on; ${got}`;
  // Hosts shorten, fence and redact results, so one word in common is enough.
  const heard = new Set(wordsOf(delivered.whole));
  if (said.length > 0 && !returned.hasMedia && !said.some((word) => heard.has(word))) {
    return `returned ${what} saying ${quoted([shorten(returned.text || returned.data, 80)])}, but ${got}`;
  }
  return undefined;
}

/** Keys and escapes are taken out, so that a text and its JSON have the same words. A long word counts by its start. */
function wordsOf(text: string): string[] {
  return (text.replaceAll(/"\w+\\*":|(?<!\\)\\+(u[0-9a-f]{4}|[bfnrt])/g, " ").match(/[\p{L}\p{N}]+/gu) ?? []).map(
    (word) => word.slice(0, 16),
  );
}
