import type { Dropping } from "../../../evidence/cause.ts";
import { type HandlerEvidence, handlerLabel, type HandlerRun, jobKinds, turnKinds } from "../../../evidence/handler.ts";
import type { Group } from "../../../system/group-by.ts";
import type { HandlerShape } from "../../../tap/node/handler-events.ts";
import { answerOf } from "./answers.ts";
import { DECLARED } from "./declared.ts";
import { type Known, runsOf, type Seen } from "./memory.ts";
import { diagnosticIn } from "./refusals.ts";

/** The host goes on with its own messages, if a context engine gives it none. */
const NO_MESSAGES = {
  kind: "other-shape",
  wanted: "{ messages, estimatedTokens }",
  got: "something other than { messages }",
} as const;

/** The evidence of a channel, a provider, an engine, or whatever else the host's API takes. */
export function evidenceOfOther([shape]: Group<HandlerShape>, known: Known): HandlerEvidence {
  const { kind, name } = shape;
  const seen = known.memory.seen.get(handlerLabel(shape)) ?? {};
  const runs = runsOf(known.memory, handlerLabel(shape));
  const { lost, blocks, undelivered, isRestarted, isTakenAsData, endedHost, deniedBeforeEnding } = seen;
  return {
    kind,
    name,
    runs,
    dropped: seen.dropped ?? droppingOf(shape, seen, runs, known),
    lost: lost ?? (runs.some((run) => answerOf(run)?.isMisplaced) ? NO_MESSAGES : undefined),
    blocks,
    undelivered,
    isRestarted,
    isTakenAsData,
    endedHost,
    deniedBeforeEnding,
    whyNotRun: whyNotRun(shape, seen, known),
    canBeProbed: [...jobKinds, ...turnKinds].includes(kind) && shape.mode !== DECLARED && !name.endsWith("/receive"),
  };
}

function droppingOf(
  { kind, name, mode, isLate }: HandlerShape,
  seen: Seen,
  runs: HandlerRun[],
  known: Known,
): Dropping | undefined {
  if (seen.isNotHeld && runs.length === 0) {
    if (isLate && jobKinds.includes(kind)) return { kind: "registered-late" };
    const lines = known.log.filter((line) => line.includes("(plugin=")).map(diagnosticIn);
    return { kind: "not-held", said: lines.find((line) => line.toLowerCase().includes(kind.replaceAll("-", " "))) };
  }
  // The host's CLI imports a plugin by itself.
  if (known.isDormant && mode !== DECLARED && kind !== "cli" && jobKinds.includes(kind))
    return { kind: "never-imported" };
  // A factory that failed has a finding or a reason of its own.
  const isPassedOver = kind === "context-engine" && runs.every((run) => run.isStep && answerOf(run));
  const line = isPassedOver && known.wholeLog.find((each) => each.includes(`Context engine "${name}" degraded to`));
  const said = line && /Context engine .*?(?=\. The "|$)/.exec(line)?.[0];
  return said ? { kind: "refused", over: "engine-unfit", name, said } : undefined;
}

function whyNotRun({ kind, name, mode }: HandlerShape, { sent, answeredByOthers }: Seen, { source }: Known): string {
  if (typeof sent === "object") return sent.withheld;
  if (answeredByOthers !== undefined) return `The host did not pass it on, and answered: ${answeredByOthers}`;
  if (mode === DECLARED) return "Its manifest declares it, and nothing was registered or run under that name.";
  if (kind === "channel" && name.endsWith("/receive"))
    return "No message came in. Only its service can send one, and the stand-in did not manage to.";
  if (sent) return "The host completed the request without any of its code.";
  if (jobKinds.includes(kind)) return "It was not sent in this run.";
  if (kind === "context-engine" && name !== source.id)
    return "Its id is not its plugin's, so it runs only if plugins.slots.contextEngine names it under hostConfig.";
  return turnKinds.includes(kind) ? "No turn used it." : "The kit cannot run this kind.";
}
