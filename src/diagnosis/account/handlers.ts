import { type HandlerEvidence, handlerLabel } from "../../evidence/handler.ts";
import { checkHandlerProbes } from "../failed-probe.ts";
import { type Finding, isError } from "../finding.ts";
import { checkHostErrors, judgeHandler } from "../handler/judge-handler.ts";
import { hasFailed } from "../plugin/subject.ts";
import type { HandlerAccount } from "./account.ts";
import type { RunEvidence } from "./observed.ts";

/** A run's account of a plugin's handlers, and the host's other errors about it. */
export function accountOfHandlers(evidence: RunEvidence): { handlers: HandlerAccount[]; faults: Finding[] } {
  const { subject, rules } = evidence;
  if (rules.driftOnly) return { handlers: [], faults: [] };
  return {
    handlers: (subject.plugin.handlers ?? []).map((handler) => accountOf(handler, evidence)),
    faults: checkHostErrors(subject),
  };
}

function accountOf(handler: HandlerEvidence, { subject, tallies, rules }: RunEvidence): HandlerAccount {
  const { kind, name, canBeProbed } = handler;
  const { failure } = subject.plugin;
  const skip = rules.handlers?.[handlerLabel(handler)]?.skip;
  const base = { kind, name, skipped: skip !== undefined, isOwed: false, isOwedNow: false, standIn: false, faults: [] };
  // A package that the host would not install has still been loaded, as it was unpacked.
  if (failure && failure.kind !== "not-installed")
    return { ...base, verdict: hasFailed(subject.plugin) ? "broken" : "unprobed", note: "Its plugin is not running." };

  const { findings, verdict, note, standIn } = judgeHandler(handler, subject);
  const failedProbe = checkHandlerProbes(subject.plugin.id, handler, tallies.failedHandlerProbes);
  if (failedProbe)
    return { ...base, verdict: "broken", note, faults: findings.some(isError) ? findings : [...findings, failedProbe] };
  const isOwed = rules.coverHandlers === true && canBeProbed && !base.skipped;
  return {
    ...base,
    standIn,
    isOwed,
    isOwedNow: isOwed && (rules.undispatched === "error" || rules.undispatched === "unclaimed"),
    faults: findings,
    verdict: failure ? "broken" : verdict,
    note: skip && verdict === "unprobed" ? `Skipped: ${skip}` : (note ?? "See its warning."),
  };
}
