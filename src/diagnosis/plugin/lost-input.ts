import { isDeepStrictEqual } from "node:util";
import type { Form } from "../../evidence/forms.ts";
import type { RegisteredTool } from "../../evidence/plugin.ts";
import { quoted, shorten, unique } from "../../system/values.ts";
import { argumentsIn } from "../call/proof.ts";
import { type Finding, finding, isError } from "../finding.ts";
import type { JudgedCall } from "../judge-call.ts";
import { parametersOf } from "../parameters.ts";
import type { Tally } from "../tally.ts";

/** Holds the same call in two forms against each other: one used an argument that no call in the other ever read. */
export function checkLostInput(
  tool: RegisteredTool | undefined,
  { firstCalls, readsByForm }: Tally,
): Finding | undefined {
  const { required } = parametersOf(tool?.schema);
  const calls = [...firstCalls.values()];
  const losses = calls.flatMap((losing) =>
    calls
      .filter((using) => using !== losing && isDeepStrictEqual(using.evidence.args, losing.evidence.args))
      .flatMap((using) => lossBetween(using, losing, readsByForm.get(losing.evidence.form), required) ?? []),
  );
  const worst = losses.find(isError) ?? losses[0];
  const forms = losses.flatMap((loss): Form[] => (loss.severity === worst?.severity ? (loss.forms ?? []) : []));
  return worst && { ...worst, forms: unique(forms) };
}

function lossBetween(
  using: JudgedCall,
  losing: JudgedCall,
  everRead: Set<string> | undefined,
  required: string[],
): Finding | undefined {
  const [used, lost] = [using, losing].map(({ evidence }) => evidence.executions?.[0]);
  if (!used?.handover || !lost?.handover || lost.readEverything || losing.findings.some(isError)) return undefined;
  const { tool, form, args } = losing.evidence;
  const [answer = "", otherAnswer = ""] = [lost, used].map(({ outcome }) =>
    outcome?.kind === "returned" ? outcome.text : outcome?.message,
  );
  const [shown = [], shownAnyway = []] = [using, losing].map(({ evidence, requests }) => [
    ...argumentsIn(evidence.model.result?.whole ?? "", args),
    ...requests.flatMap(({ carries }) => carries),
  ]);
  const { carried, isDocumented, fix } = lost.handover;
  const unread = carried.filter((name) => !everRead?.has(name) && !shownAnyway.includes(name));
  const missed = unread.filter((name) => used.reads.includes(name) || shown.includes(name));
  const differs = answer !== otherAnswer || missed.some((name) => shown.includes(name));
  const lostAll = missed.length > 0 && unread.length === carried.length;
  const lostNeeded = differs && missed.some((name) => required.includes(name) || shown.includes(name));
  // Two calls that stop alike, as for a missing key, never got as far as their input.
  if (!(lostNeeded || (lostAll && (differs || losing.verdict === "dispatched")))) return undefined;
  return finding("arguments-ignored", {
    severity: differs || isDocumented ? "error" : "warning",
    tool,
    message: `${quoted([tool])} uses ${quoted(missed)} in ${using.evidence.form}, and loses it in ${form}. It answered: ${shorten(answer, 200)}`,
    fix,
    stages: losing.stages,
    forms: [form],
  });
}
