import type { Flaw, HandlerEvidence } from "../../evidence/handler.ts";
import { shorten } from "../../system/values.ts";
import type { Code } from "../codes.ts";
import { inDoubt } from "../denied.ts";
import { type Finding, finding, isError, type Verdict } from "../finding.ts";
import type { Subject } from "../plugin/subject.ts";
import { checkCopies, registeredByService } from "./copies.ts";
import { judgeRun, named, type RunJudgement } from "./runs.ts";

export interface HandlerJudgement {
  verdict: Verdict;
  /** Why it was refused or unprobed. */
  note?: string;
  standIn: boolean;
  findings: Finding[];
}

/** A handler is dispatched if the host ran it to its end, and its answer arrived. */
export function judgeHandler(handler: HandlerEvidence, subject: Subject): HandlerJudgement {
  const { kind, name, isInPrompt } = handler;
  const { plugin, host } = subject;
  // After a start that failed, a stop finds nothing to stop.
  const hasStarted = handler.runs.some(({ isStop, outcome }) => !isStop && outcome?.kind === "returned");
  const runs = handler.runs.filter(({ isStop }) => !isStop || hasStarted);
  const judged = runs.map((run) => judgeRun(run, handler, subject));
  const unshared = kind === "hook" ? checkCopies({ kind, name }, subject) : undefined;
  const failures = [
    checkBlocking(handler, judged, subject),
    ...judged.map((each) => each.finding),
    flawed("handler-failed", `${host.label} loses the answer of the ${named(handler)}`, handler.lost),
  ].filter((found) => found !== undefined);
  const findings = [
    checkDropped(handler, subject),
    checkEnding(handler, subject),
    unshared,
    unshared && isError(unshared) ? undefined : (failures.find(isError) ?? failures[0]),
    checkGrant(handler, subject),
  ].flatMap((found) => {
    const place = kind === "skill" ? plugin.manifest.location : plugin.entry;
    return found ? { ...found, handler: { kind, name }, location: found.location ?? place } : [];
  });

  const starts = judged.filter((_, index) => !runs[index]?.isStop);
  const didWork = isInPrompt || (starts.some(({ refusal }) => !refusal) && !handler.lost);
  const verdict = findings.some(isError)
    ? "broken"
    : didWork
      ? "dispatched"
      : starts.length > 0
        ? "refused"
        : "unprobed";
  const refusal = starts.findLast((each) => each.refusal)?.refusal ?? "Its answer may not have arrived.";
  const unrun = handler.dropped ? `${host.label} does not take it.` : handler.whyNotRun;
  return {
    verdict,
    note: { refused: refusal, unprobed: unrun, dispatched: undefined, broken: undefined }[verdict],
    standIn: runs.length > 0 && plugin.madeUp !== undefined,
    findings,
  };
}

/** What the host calls an error, where no other finding tells of it. */
export function checkHostErrors({ plugin, host }: Subject): Finding[] {
  return (plugin.failure ? [] : (plugin.hostErrors ?? [])).map((error) =>
    finding("handler-dropped", {
      message: `${host.label} refuses something that ${plugin.id} registers: ${shorten(error, 400)}`,
      fix: `correct that registration, or ${host.wording.manifest}, as the message says`,
      location: plugin.entry,
    }),
  );
}

function checkDropped(handler: HandlerEvidence, subject: Subject): Finding | undefined {
  if (handler.registeredBy !== undefined) return registeredByService(handler, handler.registeredBy, subject);
  const { dropped, kind } = handler;
  const never = `never ${kind === "skill" ? "offers" : "runs"} the ${named(handler)}${dropped?.when ? ` ${dropped.when}` : ""}`;
  const what = dropped?.isCertain || dropped?.when ? never : `refuses one registration of the ${named(handler)}`;
  return flawed("handler-dropped", `${subject.host.label} ${what}`, dropped);
}

function flawed(code: Code, start: string, flaw: Flaw | undefined): Finding | undefined {
  if (!flaw) return undefined;
  const { cause, fix, isCertain } = flaw;
  return finding(code, {
    severity: isCertain ? "error" : "warning",
    message: `${start}. ${cause.replace(/^./, (first) => first.toUpperCase()).replace(/\.$/, "")}.`,
    fix,
  });
}

function checkEnding(handler: HandlerEvidence, { host, plugin }: Subject): Finding | undefined {
  if (handler.endedHost === undefined) return undefined;
  const found = finding("host-crashed", {
    message: `The ${named(handler)} takes ${host.wording.process} down: ${handler.endedHost}`,
    fix: host.wording.keepAlive.plugin,
    location: plugin.entry,
  });
  return handler.deniedBeforeEnding ? inDoubt(found, handler.deniedBeforeEnding) : found;
}

function checkGrant(handler: HandlerEvidence, { host }: Subject): Finding | undefined {
  if (handler.neededGrant === undefined) return undefined;
  return finding("grant-needed", {
    message: `${host.label} runs the ${named(handler)} only where the installation grants access to conversations.`,
    fix: `tell the plugin's users to set ${handler.neededGrant} to true; the same under hostConfig in dispatch-probe.config.ts ends this warning`,
  });
}

/** A guard may mean to stop a tool that it does not know, and a router to pick a model that is not there in this run. */
function checkBlocking(handler: HandlerEvidence, judged: RunJudgement[], { plugin }: Subject): Finding | undefined {
  const { blocks, runs } = handler;
  if (blocks === undefined) return undefined;
  const effect = `While it runs, a known-good tool of another plugin cannot be called: ${shorten(blocks, 300)}`;
  const failure = judged.map((each) => each.finding).find((found) => found && isError(found));
  if (failure) return { ...failure, message: `${failure.message} ${effect}` };

  const outcomes = runs.flatMap(({ outcome }) => outcome ?? []);
  const threw = outcomes.find((outcome) => outcome.kind === "threw");
  const fields = outcomes.flatMap((outcome) => (outcome.kind === "returned" ? Object.keys(outcome.fields) : []));
  const mayLackSomething =
    plugin.madeUp !== undefined || plugin.manifest.decidingSettings.length > 0 || runs.some((run) => run.wentOutside);
  const isMeant =
    threw || fields.length === 0 ? mayLackSomething : !handler.lost?.isCertain && !handler.isAnswerUnknown;
  const what = threw
    ? `threw: ${shorten(threw.message, 200)}.`
    : fields.length > 0
      ? `returned ${[...new Set(fields)].join(", ") || "a bare value"}.`
      : "did not settle in time.";
  return finding("handler-failed", {
    severity: isMeant ? "warning" : "error",
    message: `The ${named(handler)} ${what} ${effect}`,
    fix: isMeant
      ? "if it is meant to stop such calls, nothing is wrong; otherwise give it settings under which other tools may run"
      : (handler.lost?.fix ?? "catch its errors, and return nothing where it has nothing to decide"),
  });
}
