import { describeDenials } from "../evidence/denial.ts";
import type { HandlerEvidence, HandlerRun } from "../evidence/handler.ts";
import type { Subject } from "../evidence/subject.ts";
import type { HandlerAccount } from "../rules/account.ts";
import { crashOfHandler } from "../rules/crashes.ts";
import { type Finding, isError, type Verdict, verdictOf } from "../rules/finding.ts";
import { handlerRules, runRules } from "../rules/table/handler.ts";
import { describeFailedRun } from "../wording/notes.ts";
import { find, gravest } from "./find.ts";

type HandlerJudgement = Pick<HandlerAccount, "verdict" | "note" | "standIn"> & { findings: Finding[] };

/** A handler is dispatched if the host ran it to its end, and its answer arrived. */
export function judgeHandler(handler: HandlerEvidence, subject: Subject): HandlerJudgement {
  const { kind, name, isTakenAsData = false } = handler;
  const { plugin, host } = subject;
  const place = { handler: { kind, name }, location: kind === "skill" ? plugin.manifest.location : undefined };
  // After a start that failed, a stop finds nothing to stop.
  const hasStarted = handler.runs.some(({ isStop, outcome }) => !isStop && outcome?.kind === "returned");
  const runs = handler.runs
    .filter(({ isStop }) => !isStop || hasStarted)
    .map((run) => ({ run, found: gravest(find(runRules, { ...subject, handler, run }, subject, place))[0] }));
  const general = find(handlerRules, { ...subject, handler }, subject, place);

  // One failure is enough, and none where a service that never started explains it.
  const ofRuns = runs.flatMap(({ found }) => found ?? []);
  const isFailure = ({ code }: Finding): boolean => code === "handler-failed";
  const failures = [...ofRuns.filter(isError), ...general.filter(isFailure), ...ofRuns];
  const isExplained = general.some((found) => found.args?.cause === "copies" && isError(found));
  const failure = isExplained ? undefined : (failures.find(isError) ?? failures[0]);
  const findings = [...general.filter((found) => !isFailure(found)), ...(failure ? [failure] : [])].toSorted(
    (a, b) => Number(isError(b)) - Number(isError(a)),
  );

  const refusals = runs.flatMap(({ run, found }) => {
    const refusal = refusalOf(run, found, subject);
    return run.isStop || (run.isStep && !refusal) ? [] : [refusal];
  });
  const { lost, undelivered } = handler;
  const hasSucceeded = isTakenAsData || (refusals.includes(undefined) && !lost && !undelivered);
  const verdict = verdictOf(findings, [hasSucceeded && "dispatched", refusals.length > 0 && "refused"]);
  const notes: Partial<Record<Verdict, string>> = {
    refused: undelivered
      ? `It ran, and its caller got: ${undelivered}`
      : (refusals.findLast(Boolean) ?? "Its answer may not have arrived."),
    unprobed: handler.dropped ? `${host.label} does not take it.` : handler.whyNotRun,
  };
  const standIn = runs.some(({ run }) => plugin.madeUp !== undefined || run.metStandIn);
  return { verdict, note: notes[verdict], standIn, findings };
}

/** Why a run did not do its work, if it did not. */
function refusalOf(run: HandlerRun, found: Finding | undefined, { plugin }: Subject): string | undefined {
  const refusal = describeFailedRun(run, crashOfHandler(run, plugin)?.crash, found);
  return run.denials && (refusal || !run.sharesDenials) ? describeDenials(run.denials) : refusal;
}
