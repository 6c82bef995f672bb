import type { IncomingMessage, ServerResponse } from "node:http";
import { type HandlerName, handlerLabel } from "../../evidence/handler.ts";
import { attempt, isObject, type JsonObject } from "../../system/values.ts";
import { currentWork, reportChange } from "./channel.ts";
import { describeError, preview } from "./describe.ts";
import type { TapTarget } from "./events.ts";
import type { HandlerShape } from "./handler-events.ts";
import { type Follower, handlerOrders, type RunPlan, runHandler } from "./handler-runs.ts";
import { type Method, overlay } from "./patch.ts";
import { type Reads, track } from "./tracking.ts";
import { type Copy, rememberHookRun } from "./twins.ts";

/** One run of a plugin's `register`. */
export interface Registrar {
  target: TapTarget;
  copy: Copy;
  /** The host's `registrationMode`. */
  mode: string;
  isOver(): boolean;
}

type Tapped = (registrar: Registrar, args: unknown[]) => unknown[];

const UNNAMED = "(unnamed)";
/** Nothing waits for these, so a plugin may run a loop in one. */
const BACKGROUND_HOOKS = new Set(["gateway_start", "gateway:startup"]);

const overrunHooks = new Set<string>();

/** For each method of the host's API that takes a handler: its arguments, with the handler going through the tap. */
export const handlerMethods: Record<string, Tapped> = {
  on: (registrar, [name, handler, ...rest]) => [name, tapHook(registrar, nameIn(name), handler, rest[0]), ...rest],
  registerHook: tapEventHook,
  registerCommand: tapCommand,
  registerService: tapService,
  registerHttpRoute: tapRoute,
  registerGatewayMethod: tapMethod,
};

/** The service whose `start` is running now, or has set off what is. */
export function startingService(): string | undefined {
  const { handler } = currentWork.getStore() ?? {};
  return handler?.kind === "service" ? handler.name : undefined;
}

function tapHook(registrar: Registrar, name: string, handler: unknown, choices: unknown): unknown {
  const { matcher, eligibleTriggers, eligibleDispatchKinds } = isObject(choices) ? choices : ({} as JsonObject);
  const only = [matcher, eligibleTriggers, eligibleDispatchKinds].flat().filter((each) => typeof each === "string");
  const place = registrar.copy.addHook(name, handler as Method);
  announce(registrar, { kind: "hook", name }, handler, { only, place });
  return watched(registrar, handler, (args) => ({
    kind: "hook",
    name,
    isInBackground: BACKGROUND_HOOKS.has(name),
    overrun: () => overrun(registrar.target, name),
    follow: () =>
      name === "gateway_start"
        ? startOf(registrar, { kind: "hook", name })
        : rememberHookRun(registrar.copy, { name, place }, args),
  }));
}

/** A guard that gives no answer blocks the call, as it does on the host. Any other hook would only hold up each turn again. */
function overrun({ instance }: TapTarget, name: string): unknown {
  if (name === "before_tool_call") return { block: true, blockReason: "A before_tool_call hook did not settle." };
  return void overrunHooks.add(`${instance} ${handlerLabel({ kind: "hook", name })}`);
}

function tapEventHook(registrar: Registrar, [events, handler, ...rest]: unknown[]): unknown[] {
  const names = [events].flat().map(nameIn);
  for (const name of names) announce(registrar, { kind: "hook", name }, handler, { isEventHook: true });
  const tapped = watched(registrar, handler, ([event]) => {
    const { type, action } = isObject(event) ? event : ({} as JsonObject);
    const name = [`${String(type)}:${String(action)}`, type, names[0]].find((each) => names.includes(String(each)));
    return { kind: "hook", name: String(name), isInBackground: BACKGROUND_HOOKS.has(String(name)) };
  });
  return [events, tapped, ...rest];
}

function tapCommand(registrar: Registrar, [command, ...rest]: unknown[]): unknown[] {
  const { name, handler, acceptsArgs, description, channels } = isObject(command)
    ? command
    : ({ name: command } as JsonObject);
  const named: HandlerName = { kind: "command", name: nameIn(name) };
  announce(registrar, named, handler, {
    acceptsArgs: acceptsArgs === undefined ? undefined : Boolean(acceptsArgs),
    isDescribed: typeof description === "string" && description.trim() !== "",
    only: Array.isArray(channels) ? channels.map(String) : [],
  });
  if (!isObject(command) || typeof handler !== "function") return [command, ...rest];
  const tapped = (given: JsonObject, ...more: unknown[]): unknown => {
    const args = handlerOrders()?.commandArgs;
    const context = args === undefined ? given : { ...given, args };
    const reads: Reads = { names: new Set(), everything: false };
    const plan: RunPlan = {
      ...named,
      // Arguments are a string whatever their words, so no words explain a method that they lack.
      readInput: (_code, messages) => Boolean(context.args) && !messages.includes("is not a function"),
      readArguments: () => reads.names.has("args") && !reads.everything,
      declined: (answer) =>
        isObject(answer) && answer.isError === true ? `It answered: ${String(answer.text)}` : undefined,
    };
    return runHandler(registrar.target, plan, () => (handler as Method).call(command, track(context, reads), ...more));
  };
  return [overlay(command, { handler: () => tapped }), ...rest];
}

function tapService(registrar: Registrar, [service, ...rest]: unknown[]): unknown[] {
  const { id, start, stop } = isObject(service) ? service : ({ id: service } as JsonObject);
  const named: HandlerName = { kind: "service", name: nameIn(id) };
  announce(registrar, named, start, { hasStop: typeof stop === "function" });
  if (!isObject(service)) return [service, ...rest];
  const tapped = overlay(service, {
    start: (own) => watched(registrar, own, () => ({ ...named, follow: () => startOf(registrar, named) })),
    stop: (own) => watched(registrar, own, () => ({ ...named, isStop: true })),
  });
  return [tapped, ...rest];
}

function startOf({ copy }: Registrar, starter: HandlerName): Follower {
  return ({ kind }) => kind === "returned" && copy.noteStart(starter);
}

function tapRoute(registrar: Registrar, [route, ...rest]: unknown[]): unknown[] {
  const { path, handler, handleUpgrade } = isObject(route) ? route : ({ path: route } as JsonObject);
  const given = nameIn(path);
  const named: HandlerName = { kind: "route", name: given === UNNAMED ? given : given.replace(/^\/?/, "/") };
  announce(registrar, named, handler ?? handleUpgrade, {});
  const plan = (args: unknown[]): RunPlan => {
    const [request, response] = args as [IncomingMessage, ServerResponse];
    const { socket } = request;
    const written = socket.bytesWritten;
    return {
      ...named,
      // With `false` a route leaves the request to others.
      hasAnswered: (returned) =>
        returned === false || response.writableEnded || socket.bytesWritten > written || isEventStream(response),
      declined(returned) {
        if (returned === false && !response.headersSent) return `It passed a ${request.method} request on.`;
        const { statusCode } = response;
        return statusCode >= 400 ? `It answered a ${request.method} request with status ${statusCode}.` : undefined;
      },
      readInput: (code) =>
        request.readableDidRead || request.readableEnded || /\b(headers|searchParams|url)\b/.test(code),
    };
  };
  return [isObject(route) ? overlay(route, { handler: (own) => watched(registrar, own, plan) }) : route, ...rest];
}

/** Its first event may be long in coming. Node keeps the head as text until then. */
function isEventStream(response: ServerResponse): boolean {
  return response.headersSent && String(Reflect.get(response, "_header")).includes("text/event-stream");
}

function tapMethod(registrar: Registrar, [name, handler, ...rest]: unknown[]): unknown[] {
  const named: HandlerName = { kind: "method", name: nameIn(name) };
  announce(registrar, named, handler, {});
  if (typeof handler !== "function") return [name, handler, ...rest];
  const tapped = (request: JsonObject, ...more: unknown[]): unknown => {
    const reads: Reads = { names: new Set(), everything: false };
    let said: { refusal?: string; isMisplaced: boolean } | undefined;
    const respond: Method = (...args) => {
      const [ok, payload, error] = args;
      const refusal = ok === false ? `It answered: ${describeError(error ?? payload).message}` : refusalIn(payload);
      said ??= { refusal, isMisplaced: args.length === 1 && typeof ok !== "boolean" };
      return (request.respond as Method)(...args);
    };
    const plan: RunPlan = {
      ...named,
      hasAnswered: (returned) => said !== undefined || returned !== undefined,
      declined: (returned) => (said ? said.refusal : refusalIn(returned)),
      isMisplaced: () => said?.isMisplaced,
      readInput: () => reads.everything || reads.names.size > 0,
    };
    const seen = overlay(request, { respond: () => respond, params: (params) => track(params, reads) });
    return runHandler(registrar.target, plan, () => (handler as Method)(seen, ...more));
  };
  return [name, tapped, ...rest];
}

export function refusalIn(result: unknown): string | undefined {
  const isRefusal = isObject(result) && (result.ok === false || result.success === false || Boolean(result.error));
  return isRefusal ? `It answered: ${preview(result)}` : undefined;
}

/** A run that gets no plan is not watched. */
export function watched(
  { target }: Registrar,
  handler: unknown,
  planFor: (args: unknown[]) => RunPlan | undefined,
): unknown {
  if (typeof handler !== "function") return handler;
  return new Proxy(handler as Method, {
    apply(own, self, args: unknown[]) {
      const plan = planFor(args);
      if (!plan) return own.apply(self, args);
      return isMuted(target, plan, args[0]) ? undefined : runHandler(target, plan, () => own.apply(self, args));
    },
  });
}

function isMuted({ instance }: TapTarget, handler: HandlerName, event: unknown): boolean {
  if (overrunHooks.has(`${instance} ${handlerLabel(handler)}`)) return true;
  return (handlerOrders()?.mutes ?? []).some(
    ({ label, onlyFor, exceptFor, ...mute }) =>
      label === handlerLabel(handler) &&
      (mute.instance ?? instance) === instance &&
      (onlyFor === undefined || attempt(() => JSON.stringify(event))?.includes(onlyFor)) &&
      !(isObject(event) && exceptFor?.includes(String(event.toolName))),
  );
}

export function announce(
  registrar: Registrar,
  named: HandlerName,
  handler: unknown,
  more: Partial<HandlerShape>,
): void {
  const { target, mode } = registrar;
  const isLate = registrar.isOver();
  const registeredBy = isLate ? startingService() : undefined;
  const shape = { ...named, ...more, mode, isLate, registeredBy, hasFunction: typeof handler === "function" };
  reportChange(JSON.stringify(shape), { kind: "handler", instance: target.instance, shape });
}

function nameIn(value: unknown): string {
  return (typeof value === "string" && value.trim().slice(0, 200)) || UNNAMED;
}
