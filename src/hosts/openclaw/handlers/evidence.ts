import { type Flaw, type HandlerEvidence, handlerLabel, type HandlerRun } from "../../../evidence/handler.ts";
import type { PluginEvidence } from "../../../evidence/plugin.ts";
import { NO_TRIGGER } from "../../../model/script.ts";
import { type Group, groupBy } from "../../../system/group-by.ts";
import { type JsonObject, shorten, unique } from "../../../system/values.ts";
import type { HandlerShape } from "../../../tap/node/events.ts";
import { ownCode } from "../plugins/imports.ts";
import { MANIFEST } from "../plugins/manifest.ts";
import type { PluginSource } from "../plugins/source.ts";
import { isUnknownAnswer, lostPromise, unheeded } from "./answers.ts";
import {
  canBeFired,
  CONVERSATION_HOOKS,
  grantSetting,
  STOP_HOOKS,
  SUCCESSORS,
  TURN_HOOKS,
  whatFires,
} from "./hooks.ts";
import { type Memory, runsOf, type Seen } from "./memory.ts";
import { diagnosticIn, refusalOf } from "./refusals.ts";
import { skillEvidence } from "./skills.ts";

/** All that is known of one plugin's handlers. */
export interface Known {
  source: PluginSource;
  memory: Memory;
  /** The host's lines about the plugin. */
  log: string[];
  /** Those of them that it logged as errors of the plugin's registration. */
  errorsAmong(lines: string[]): string[];
  /** Only the kit's own changes made the host import it. */
  isDormant: boolean;
  /** Absent on a release that needs no grant. `isFinal`: the config is an installation's, to which the kit adds nothing. */
  grant?: { given: JsonObject; isFinal: boolean };
}

type Shapes = Group<HandlerShape>;

const GRANT_REFUSAL = /typed hook "(.*?)" blocked .*allowConversationAccess/;
const ONLY_IN_FULL_COPY = {
  cause: 'it was registered only in the copy of the plugin whose api.registrationMode is "full", and turns use another',
  fix: "register it each time that register() runs, whatever api.registrationMode is",
};
/** Another finding tells of these. */
const TOLD_ELSEWHERE = /contracts\.tools|plugin tool|failed (to load|during)|invalid config|missing register/;

export function handlerEvidence(known: Known): Pick<PluginEvidence, "handlers" | "copyDifferences" | "hostErrors"> {
  const { source, memory, log } = known;
  const groups = groupBy([...memory.tapped].at(-1)?.shapes ?? [], handlerLabel);
  const handlers = [
    ...groups.map((shapes) => evidenceOf(shapes, known)),
    ...[...memory.skills].map(([skill, place]) => skillEvidence(skill, place, log)),
  ];
  const explained = groups.flatMap((shapes) => refusalOf(shapes, log)?.line ?? []);
  const others = log.filter(
    (line) => line.includes("(plugin=") && !explained.includes(line) && !TOLD_ELSEWHERE.test(line),
  );
  const hostErrors = unique(known.errorsAmong(others).map(diagnosticIn));
  const differences = [...memory.tapped].flatMap((tapped) => tapped.differences);
  for (const difference of differences) {
    const { text } = difference.unstarted;
    difference.isFixedText ??= /\w \w/.test(text) && ownCode(source).includes(text);
  }
  return {
    handlers: handlers.length > 0 ? handlers : undefined,
    copyDifferences: differences.length > 0 ? differences : undefined,
    hostErrors: hostErrors.length > 0 ? hostErrors : undefined,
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
      (needsGrant ? ungranted(known) : dormant(known)) ??
      (isUnrun
        ? (unknownEvent(seen) ?? misplaced(shapes, seen, isMissed && !isWithheld))
        : (withoutArguments(seen) ?? partlyMisplaced(shapes))),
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
    deniedBeforeEnding: seen.denials,
    whyNotRun: isWithheld ? "The host's config does not grant it access to conversations." : whyNotRun(shapes, seen),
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
function refused(shapes: Shapes, runs: HandlerRun[], { log, memory }: Known): Flaw | undefined {
  const refusal = refusalOf(shapes, log);
  if (!refusal) return undefined;
  const [{ name }] = shapes;
  const all = [...memory.tapped].flatMap((tapped) => tapped.shapes);
  const hasOtherWay =
    all.some((other) => SUCCESSORS[name]?.includes(other.name)) ||
    (refusal.line.includes("typed hook") && unique(shapes.map(({ isEventHook }) => isEventHook)).length > 1);
  return { cause: refusal.cause, fix: refusal.fix, isCertain: runs.length === 0 && !hasOtherWay };
}

function lacksGrant([{ kind, name }]: Shapes, { grant, log }: Known): boolean {
  if (kind !== "hook" || !grant || grant.given.allowConversationAccess === true) return false;
  // Where the kit has added no grant, the host says for itself which hooks need one.
  return (
    log.some((line) => GRANT_REFUSAL.exec(line)?.[1] === name) || (!grant.isFinal && CONVERSATION_HOOKS.includes(name))
  );
}

function ungranted({ grant, source }: Known): Flaw | undefined {
  const cause = "the config does not grant the plugin access to conversations";
  return grant?.isFinal ? { cause, fix: `set ${grantSetting(source.id)} to true`, isCertain: true } : undefined;
}

function dormant({ isDormant }: Known): Flaw | undefined {
  if (!isDormant) return undefined;
  return {
    cause: `it never imports the plugin, since nothing in ${MANIFEST} asks for that, unless the installation's config has hook settings for it`,
    fix: `add  "activation": { "onStartup": true }  to ${MANIFEST}`,
    isCertain: true,
  };
}

/** `isMissed`: what should have run it has happened. */
function misplaced(shapes: Shapes, { answeredByOthers }: Seen, isMissed: boolean): Flaw | undefined {
  const [{ kind, name }] = shapes;
  const flaw = (cause: string, fix: string): Flaw => ({ cause, fix, isCertain: true });
  if (shapes.every(({ hasFunction }) => !hasFunction))
    return flaw("it has no function to run", `give it a function as its ${kind === "service" ? "start" : "handler"}`);
  if (shapes.every(({ isLate }) => isLate) && (isMissed || kind === "service"))
    return flaw(
      "it was registered after register() had returned",
      "register it in register() itself, before any await",
    );
  if (!isMissed) return undefined;
  const modes = unique(shapes.map(({ mode }) => mode));
  if (kind === "hook") return modes.join() === "full" ? { ...ONLY_IN_FULL_COPY, isCertain: true } : undefined;
  // A command may be for other channels or senders than the kit's.
  if (kind === "command" && (shapes.some(({ only }) => only?.length) || !answeredByOthers?.includes(NO_TRIGGER)))
    return undefined;
  if (kind === "command" && modes.includes("full"))
    return flaw(
      "the message went to the model as text",
      "give it a name that no skill has, since the host takes /name for a skill first",
    );
  if (/\/[:*]/.test(name))
    return flaw(
      "the host compares paths letter by letter, and knows no parameters",
      'register the fixed start of the path, with  match: "prefix"',
    );
  return flaw(
    `a request for it never reached the plugin, and was answered: ${shorten(answeredByOthers ?? "", 150)}`,
    kind === "route"
      ? "give it a path that the host does not serve itself"
      : "register it whatever api.registrationMode is",
  );
}

/** A handler may look at its arguments only to log them. */
function withoutArguments({ heedsArguments }: Seen): Flaw | undefined {
  const cause = "its answer depends on its arguments, but a message that has any goes to the model as text";
  return heedsArguments
    ? { cause, fix: "register it with  acceptsArgs: true", isCertain: true, when: "with arguments" }
    : undefined;
}

/** One of a plugin's hooks for an event may run, while another is registered only in the copy that turns do not use. */
function partlyMisplaced(shapes: Shapes): Flaw | undefined {
  const lastPlace = (mode: string): number =>
    Math.max(-1, ...shapes.flatMap((shape) => (shape.mode === mode ? (shape.place ?? []) : [])));
  if (!isDueInTurns(shapes) || lastPlace("discovery") === -1 || lastPlace("full") <= lastPlace("discovery"))
    return undefined;
  return { ...ONLY_IN_FULL_COPY, isCertain: true, when: "in one of its registrations" };
}

function unknownEvent({ isUnknownEvent }: Seen): Flaw | undefined {
  const fix = 'use an event that this release has, such as "command:new", or a hook of api.on';
  return isUnknownEvent ? { cause: "the host lists its event as unknown", fix, isCertain: true } : undefined;
}

/** The host has time limits of its own for some hooks, and goes on without the answer. */
function overran(name: string, { log, source }: Known): Flaw | undefined {
  const line = log.find(
    (each) => each.includes(`${name} handler from ${source.id} failed`) && each.includes("timed out"),
  );
  const fix = "answer sooner, or register it with a larger timeoutMs";
  return line ? { cause: `the host gave up on it: ${diagnosticIn(line)}`, fix, isCertain: false } : undefined;
}

function isDueInTurns(shapes: Shapes): boolean {
  return shapes.some(({ kind, name, only = [] }) => kind === "hook" && TURN_HOOKS.includes(name) && only.length === 0);
}

function whyNotRun(shapes: Shapes, { sent, answeredByOthers }: Seen): string {
  const [{ kind, name }] = shapes;
  if (typeof sent === "object") return sent.withheld;
  const limits = shapes.every(({ only }) => only?.length) ? unique(shapes.flatMap(({ only = [] }) => only)) : [];
  if (limits.length > 0) return `It is only for ${shorten(limits.join(", "), 200)}.`;
  if (answeredByOthers !== undefined)
    return `The host did not pass it on, and answered: ${shorten(answeredByOthers, 200)}`;
  if (kind === "service") return "The host did not start it.";
  if (kind !== "hook") return "It was not sent in this run.";
  if (STOP_HOOKS.includes(name))
    return "It runs when the gateway stops in order, which did not happen while the plugin was loaded.";
  return canBeFired(name)
    ? "Its event did not occur in this run."
    : "It needs a chat channel, or another event that the kit cannot cause.";
}
