import type { Dropping, LostAnswer } from "../../../evidence/cause.ts";
import { type HandlerEvidence, handlerLabel, type HandlerRun, plainKinds } from "../../../evidence/handler.ts";
import type { PluginEvidence } from "../../../evidence/plugin.ts";
import { NO_TRIGGER } from "../../../model/script.ts";
import { type Group, groupBy } from "../../../system/group-by.ts";
import { shorten, unique } from "../../../system/values.ts";
import type { HandlerShape } from "../../../tap/node/handler-events.ts";
import { isUnknownAnswer, lostPromise, unheeded } from "./answers.ts";
import { withDeclared } from "./declared.ts";
import {
  canBeFired,
  CONVERSATION_HOOKS,
  grantSetting,
  STOP_HOOKS,
  SUCCESSORS,
  TURN_HOOKS,
  whatFires,
} from "./hooks.ts";
import { type Known, runsOf, type Seen } from "./memory.ts";
import { evidenceOfOther } from "./other-kinds.ts";
import { diagnosticIn, FIELD_REFUSAL, refusalOf, TAKEN_HOOK_NAME } from "./refusals.ts";
import { skillEvidence } from "./skills.ts";

type Shapes = Group<HandlerShape>;

const GRANT_REFUSAL = /typed hook "(.*?)" blocked .*allowConversationAccess/;
/** Another finding tells of these. */
const TOLD_ELSEWHERE = /contracts\.tools|plugin tool|failed (to load|during)|invalid config|missing register/;

export function handlerEvidence(
  known: Known,
): Pick<PluginEvidence, "handlers" | "copyDifferences" | "hostErrors" | "absentApi"> {
  const { memory, log } = known;
  const { shapes = [], absentApi = [] } = [...memory.tapped].at(-1) ?? {};
  const groups = groupBy(withDeclared(shapes, known.source), handlerLabel);
  const handlers = [
    ...groups.map((same) => (plainKinds.includes(same[0].kind) ? evidenceOf : evidenceOfOther)(same, known)),
    ...[...memory.skills].map(([skill, place]) => skillEvidence(skill, place, log)),
  ];
  const explained = handlers.flatMap(({ dropped }) => (dropped && "said" in dropped ? (dropped.said ?? []) : []));
  const others = log.filter((line) => line.includes("(plugin=") && !TOLD_ELSEWHERE.test(line));
  const hostErrors = unique(known.errorsAmong(others).map(diagnosticIn)).filter((said) => !explained.includes(said));
  const differences = [...memory.tapped].flatMap((tapped) => tapped.differences);
  return {
    handlers: handlers.length > 0 ? handlers : undefined,
    copyDifferences: differences.length > 0 ? differences : undefined,
    hostErrors: hostErrors.length > 0 ? hostErrors : undefined,
    absentApi: absentApi.length > 0 ? absentApi : undefined,
  };
}

function evidenceOf(shapes: Shapes, known: Known): HandlerEvidence {
  const [{ kind, name }] = shapes;
  const label = handlerLabel({ kind, name });
  const seen = known.memory.seen.get(label) ?? {};
  const runs = runsOf(known.memory, label);
  const needsGrant = lacksGrant(shapes, known);
  const isUnrun = runs.length === 0 && !seen.endedHost;
  const isMissed = isUnrun && (seen.answeredByOthers !== undefined || (isDueInTurns(shapes) && known.memory.sawTurn));
  const isWithheld = known.log.some((line) => GRANT_REFUSAL.exec(line)?.[1] === name);
  return {
    kind,
    name,
    runs,
    dropped:
      refused(shapes, runs, known) ??
      unwanted(needsGrant, known) ??
      (isUnrun ? misplaced(shapes, seen, isMissed && !isWithheld, known) : partlyMisplaced(shapes, seen)),
    registeredBy:
      isUnrun && (isMissed || kind === "service") && shapes.every((shape) => shape.registeredBy)
        ? shapes[0].registeredBy
        : undefined,
    neededGrant: needsGrant && !known.grant?.isFinal ? grantSetting(known.source.id) : undefined,
    lost:
      seen.lost ??
      (kind === "hook" ? (lostPromise(name, runs) ?? unheeded(name, runs) ?? overran(name, known)) : undefined),
    blocks: seen.blocks,
    isAnswerUnknown: isUnknownAnswer(name, runs) || undefined,
    endedHost: seen.endedHost,
    deniedBeforeEnding: seen.deniedBeforeEnding,
    whyNotRun: isWithheld
      ? "The host's config does not grant it access to conversations."
      : whyNotRun(shapes, seen, isMissed, known.log),
    ranBy:
      kind === "hook"
        ? shapes.every(({ only }) => only?.length) || seen.blocks
          ? undefined
          : whatFires(name)
        : seen.heedsArguments
          ? `/${name} probe-text`
          : seen.ranBy,
    canBeProbed: kind !== "hook" || canBeFired(name),
  };
}

/** A plugin for several releases registers a hook in the old way and in the new, and expects one to be refused. */
function refused(shapes: Shapes, runs: HandlerRun[], { log, memory }: Known): Dropping | undefined {
  const refusal = refusalOf(shapes, log);
  if (!refusal) return undefined;
  const { line, over } = refusal;
  const [{ name }] = shapes;
  const all = [...memory.tapped].flatMap((tapped) => tapped.shapes);
  const successors = Object.hasOwn(SUCCESSORS, name) ? SUCCESSORS[name] : undefined;
  const hasOtherWay =
    runs.length > 0 ||
    all.some((other) => successors?.includes(other.name)) ||
    (line.includes("typed hook") && unique(shapes.map(({ isEventHook }) => isEventHook)).length > 1);
  return { kind: hasOtherWay ? "refused-once" : "refused", over, name, said: diagnosticIn(line), successors };
}

function lacksGrant([{ kind, name }]: Shapes, { grant, log }: Known): boolean {
  if (kind !== "hook" || !grant || grant.given.allowConversationAccess === true) return false;
  // Where the kit has added no grant, the host says for itself which hooks need one.
  return (
    log.some((line) => GRANT_REFUSAL.exec(line)?.[1] === name) || (!grant.isFinal && CONVERSATION_HOOKS.includes(name))
  );
}

/** Nothing in the config or the manifest asks for it. */
function unwanted(needsGrant: boolean, { grant, source, isDormant }: Known): Dropping | undefined {
  if (needsGrant) return grant?.isFinal ? { kind: "not-granted", setting: grantSetting(source.id) } : undefined;
  return isDormant ? { kind: "never-imported" } : undefined;
}

/** `isMissed`: what should have run it has happened. */
function misplaced(shapes: Shapes, seen: Seen, isMissed: boolean, { log, memory }: Known): Dropping | undefined {
  const [{ kind, name }] = shapes;
  const { answeredByOthers: got = "", isUnknownEvent } = seen;
  if (isUnknownEvent) return { kind: "unknown-event" };
  if (shapes.every(({ hasFunction }) => !hasFunction))
    return { kind: "no-function", member: kind === "service" ? "start" : "handler" };
  const wasDue = isMissed || kind === "service" || (kind === "hook" && memory.sawChat && whatFires(name) !== undefined);
  if (shapes.every(({ isLate }) => isLate) && wasDue) return { kind: "registered-late" };
  if (!isMissed) return undefined;
  const modes = unique(shapes.map(({ mode }) => mode));
  if (kind === "hook")
    return modes.includes("full") && !modes.includes("discovery") ? { kind: "only-in-full-copy" } : undefined;
  // A command may be for other channels or senders than the kit's.
  if (kind === "command" && (shapes.some(({ only }) => only?.length) || !got.includes(NO_TRIGGER))) return undefined;
  const line = kind === "command" && log.find((each) => FIELD_REFUSAL.test(each));
  if (line) return { kind: "refused", over: "command-field", name, said: diagnosticIn(line) };
  if (kind === "command" && modes.includes("full")) return { kind: "taken-for-skill" };
  if (/\/[:*]/.test(name)) return { kind: "path-has-parameters" };
  return { kind: kind === "route" ? "route-answered-by-host" : "answered-by-host", got: shorten(got, 150) };
}

/** One of a plugin's hooks for an event may run, while another is registered only in the copy that turns do not use. */
function partlyMisplaced(shapes: Shapes, { heedsArguments }: Seen): Dropping | undefined {
  if (heedsArguments) return { kind: "takes-no-arguments" };
  const lastPlace = (mode: string): number =>
    Math.max(-1, ...shapes.flatMap((shape) => (shape.mode === mode ? (shape.place ?? []) : [])));
  if (!isDueInTurns(shapes) || lastPlace("discovery") === -1 || lastPlace("full") <= lastPlace("discovery"))
    return undefined;
  return { kind: "partly-in-full-copy" };
}

/** The host has time limits of its own for some hooks, and goes on without the answer. */
function overran(name: string, { log, source }: Known): LostAnswer | undefined {
  const line = log.find((each) => each.includes(`${name} handler from ${source.id} failed: timed out`));
  return line ? { kind: "overran", said: diagnosticIn(line) } : undefined;
}

function isDueInTurns(shapes: Shapes): boolean {
  return shapes.some(({ kind, name, only = [] }) => kind === "hook" && TURN_HOOKS.includes(name) && only.length === 0);
}

function whyNotRun(shapes: Shapes, { sent, answeredByOthers }: Seen, isMissed: boolean, log: string[]): string {
  const [{ kind, name }] = shapes;
  if (typeof sent === "object") return sent.withheld;
  const limits = shapes.every(({ only }) => only?.length) ? unique(shapes.flatMap(({ only = [] }) => only)) : [];
  if (limits.length > 0) return `It is only for ${shorten(limits.join(", "), 200)}.`;
  if (answeredByOthers !== undefined)
    return `The host did not pass it on, and answered: ${shorten(answeredByOthers, 200)}`;
  if (kind === "service") return "The host did not start it.";
  if (kind !== "hook") return "It was not sent in this run.";
  const taken = shapes.some(({ isEventHook }) => isEventHook) && log.find((line) => TAKEN_HOOK_NAME.test(line));
  if (taken) return `It may be the hook that the host refused: ${diagnosticIn(taken)}`;
  if (isMissed) return "A turn ran a tool, and the host did not call it.";
  if (STOP_HOOKS.includes(name))
    return "It runs when the gateway stops in order, which did not happen while the plugin was loaded.";
  return canBeFired(name)
    ? "Its event did not occur in this run."
    : "It needs a chat channel, or another event that the kit cannot cause.";
}
