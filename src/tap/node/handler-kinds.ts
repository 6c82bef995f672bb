import { once } from "node:events";
import { type HandlerName, handlerLabel } from "../../evidence/handler.ts";
import { isObject, type JsonObject, leavesOf, mapValues } from "../../system/values.ts";
import { kindNamed } from "./handler-names.ts";
import { handlerOrders, type RunPlan } from "./handler-runs.ts";
import { announce, refusalIn, type Registrar, watched } from "./handlers.ts";
import { type Method, overlay } from "./patch.ts";

/**
 * Where the functions to watch lie in what is registered. A text marks one that does the job, and is added to the handler's
 * name. `MAKES` leads into what a function returns, and `ANY` stands for every other member.
 */
type Way = string | typeof STEP | { [member: string]: Way };

interface Kind {
  way: Way;
  /** Default: one handler, with its id. */
  names?(registered: JsonObject, options: JsonObject): string[];
  plan?(name: string): Partial<RunPlan>;
  /** The host asks it many things, so it is watched only during a request for it. */
  isWatchedOnRequest?: boolean;
}

const [JOB, STEP, MAKES, ANY] = ["", null, "()", "*"] as const;
/** An account that polls its service has usually done so by then. */
const ACCOUNT_LASTS_MS = 3000;

const WEB_TOOL: Kind = {
  way: { createTool: { [MAKES]: { execute: JOB } } },
  plan: () => ({ declined: refusalIn }),
};
const SENDING = { [ANY]: "/send" };
const CHANNEL = {
  gateway: { startAccount: JOB },
  outbound: { sendText: "/send", sendFormattedText: "/send", sendPayload: "/send" },
  message: { send: SENDING },
};

/** Of any other kind, the tap only reports that it is there. */
const KINDS: Record<string, Kind> = {
  search: WEB_TOOL,
  fetch: WEB_TOOL,
  speech: { way: { synthesize: JOB } },
  embedding: { way: { create: { [MAKES]: { provider: { embedBatch: JOB } } } } },
  image: { way: { generateImage: JOB } },
  video: { way: { generateVideo: JOB } },
  music: { way: { generateMusic: JOB } },
  "media-understanding": {
    way: { transcribeAudio: JOB, transcribeAudioWithContext: JOB, describeImage: JOB, describeImages: JOB },
  },
  migration: { way: { plan: JOB }, plan: () => ({ shown: () => undefined }) },
  provider: {
    way: { wrapStreamFn: { [MAKES]: JOB }, createStreamFn: { [MAKES]: JOB }, [ANY]: JOB },
    plan: () => ({ shown: () => undefined, isInBackground: true, readInput: () => true }),
    isWatchedOnRequest: true,
  },
  channel: {
    way: { ...CHANNEL, plugin: CHANNEL },
    names(registered) {
      const { id, gateway, outbound, message } = isObject(registered.plugin) ? registered.plugin : registered;
      const starts = isObject(gateway) && gateway.startAccount;
      const sends = outbound ?? message;
      return [starts || !sends ? "" : [], sends ? "/send" : [], starts ? "/receive" : []]
        .flat()
        .map((side) => String(id) + side);
    },
    plan: (name) =>
      name.endsWith("/send") ? { declined: refusalIn, readInput: () => true } : { lastsMs: ACCOUNT_LASTS_MS },
  },
  cli: {
    way: JOB,
    names(_registrar, { commands, descriptors, parentPath }) {
      const described = [descriptors].flat().map((each) => isObject(each) && each.name);
      const names = [commands, described].flat().filter((each) => typeof each === "string");
      return names.map((name) => [parentPath ?? [], name].flat().map(String).join(" "));
    },
    plan: () => ({ shown: () => undefined }),
  },
  "context-engine": {
    way: { [MAKES]: { assemble: JOB, bootstrap: STEP, ingest: STEP, afterTurn: STEP, commitTurn: STEP } },
    plan: () => ({
      shown: (made) => isObject(made) && { systemPromptAddition: made.systemPromptAddition },
      isMisplaced: (made) => !(isObject(made) && Array.isArray(made.messages)),
    }),
  },
  memory: { way: { promptBuilder: JOB }, plan: () => ({ shown: firstLine }) },
  "memory-prompt-supplement": { way: JOB, plan: () => ({ shown: firstLine }) },
  "trusted-tool-policy": { way: { evaluate: JOB } },
  "agent-tool-result-middleware": { way: JOB },
};

/** The arguments of any `register…` method that has no tap of its own, with what they hand over going through the tap. */
export function tapAnyKind(registrar: Registrar, method: string, args: unknown[]): unknown[] {
  const kind = kindNamed(method);
  const place = typeof args[0] === "string" ? 1 : 0;
  const registered = args[place];
  // The host calls such a factory at once, and only what it makes has an id.
  if (typeof registered === "function" && place === 0 && method.endsWith("Provider"))
    return args.with(0, (...given: unknown[]) => tapAnyKind(registrar, method, [(registered as Method)(...given)])[0]);

  const row = Object.hasOwn(KINDS, kind) ? KINDS[kind] : undefined;
  const [own = {}, options = {}] = [registered, args[place + 1]].map((each): JsonObject =>
    isObject(each) ? each : {},
  );
  const id = [args[0], own.id, own.name, own.command, own.toolName, own.namespace].find(
    (each) => typeof each === "string",
  );
  const listed = (row?.names?.(own, options) ?? []).map((name) => name.slice(0, 200));
  const names = listed.length > 0 ? listed : [id?.trim().slice(0, 200) || registrar.target.plugin];
  const model = leavesOf([
    own.defaultModel,
    own.defaultModels,
    [own.models].flat().filter((each) => !isObject(each)),
  ]).find((each) => typeof each === "string");
  for (const name of names) announce(registrar, { kind, name }, () => undefined, { model });
  if (!row || place >= args.length) return args;

  const planFor = (side: string | null): RunPlan | undefined => {
    const sentTo = handlerOrders()?.sentTo;
    const asked = names.find((name) => handlerLabel({ kind, name }) === sentTo);
    if (row.isWatchedOnRequest && !asked) return undefined;
    const name = kind === "channel" ? (names[0] ?? "").replace(/\/send$/, "") + side : (asked ?? names[0] ?? "");
    const named: HandlerName = { kind, name };
    const plan = { ...named, readInput: () => false, ...row.plan?.(name) };
    return side === STEP
      ? { ...plan, isStep: true, shown: () => undefined, declined: undefined, isMisplaced: undefined }
      : plan;
  };
  const watch = (value: unknown, side: string | null): unknown => {
    const tapped = watched(registrar, value, () => planFor(side));
    const isAccount = kind === "channel" && side === JOB && typeof tapped === "function";
    return isAccount ? onlyOnRequest(tapped as Method, handlerLabel({ kind, name: names[0] ?? "" })) : tapped;
  };
  return args.with(place, along(row.way, registered, watch));
}

/** The host starts accounts despite its switch, if any caller asks it to. The account may be a real one, so it idles instead. */
function onlyOnRequest(start: Method, label: string): Method {
  return new Proxy(start, {
    apply: (own, self, args: [{ abortSignal: AbortSignal }]) =>
      handlerOrders()?.sentTo === label ? own.apply(self, args) : once(args[0].abortSignal, "abort"),
  });
}

function along(way: Way, value: unknown, watch: (own: unknown, side: string | null) => unknown): unknown {
  if (way === STEP || typeof way === "string") return watch(value, way);
  const { [MAKES]: made, [ANY]: any, ...members } = way;
  if (typeof value === "function" && made !== undefined)
    return new Proxy(watch(value, STEP) as Method, {
      apply(maker, self, args: unknown[]) {
        const result = maker.apply(self, args);
        return result instanceof Promise ? result.then((each) => along(made, each, watch)) : along(made, result, watch);
      },
    });
  if (!isObject(value)) return value;
  return overlay(
    value,
    mapValues(members, (inner) => (member: unknown) => along(inner, member, watch)),
    (member, key) => (any === undefined || key in Object.prototype ? member : along(any, member, watch)),
  );
}

function firstLine(lines: unknown): unknown {
  return { lines: [lines].flat().find((line) => typeof line === "string" && /\p{L}/u.test(line)) };
}
