import { type Answered, handlerLabel, type HandlerName, type HandlerRun } from "../../evidence/handler.ts";
import { readIfThere } from "../../system/files.ts";
import { isObject, type JsonObject } from "../../system/values.ts";
import { currentWork, nextRun, options, report } from "./channel.ts";
import { withoutRoots } from "./copies.ts";
import { describeError, preview } from "./describe.ts";
import type { HandlerWork, TapTarget } from "./events.ts";
import type { HandlerOrders } from "./handler-events.ts";
import { watchMishaps } from "./mishaps.ts";
import { beginAttempt } from "./stand-in/memory.ts";

type Outcome = NonNullable<HandlerRun["outcome"]>;

export type Follower = (outcome: Outcome, work: HandlerWork) => void;

/** What is particular to one run of a handler. */
export interface RunPlan extends HandlerName {
  isStop?: boolean;
  isStep?: boolean;
  isInBackground?: boolean;
  /** It is meant to go on, and has done its part once it has for this long. */
  lastsMs?: number;
  /** It gets this much more time, for the host's own work within it. */
  allowanceMs?: number;
  /** The part of its answer that is reported. */
  shown?(returned: unknown): unknown;
  /** What the host gets in place of the answer, if it overruns. */
  overrun?(): unknown;
  /** For a handler that answers through an object that it is given. Asked with what it returned, if it has. */
  hasAnswered?(returned: unknown): boolean;
  declined?(returned: unknown): string | undefined;
  readArguments?(): boolean;
  isMisplaced?(returned: unknown): boolean | undefined;
  readInput?(crashedCode: string, crashMessages: string): boolean;
  /** Called as the run starts. What it gives is told how the run settled. */
  follow?(): Follower | undefined;
}

const TICK_MS = 50;
/** A stream goes on after its first answer, so the function gets only this long to fail in. */
const TICKS_AFTER_ANSWER = 20;
const MAX_FIELDS = 20;
const MAX_FIELD_LENGTH = 300;

/**
 * Runs a handler, and reports how it settles. The host waits for ever on some, so one that overruns is let go of: the
 * host gets the answer of a handler that has nothing to say, and the other plugins still get their turn.
 */
export function runHandler({ instance, plugin }: TapTarget, plan: RunPlan, invoke: () => unknown): unknown {
  const { kind, name, isStop, isStep, lastsMs, isInBackground = false } = plan;
  const run = nextRun();
  const handler: HandlerWork = { kind, name, run, requests: 0, routes: new Set() };
  const work = { instance, plugin, handler };
  const endMishaps = watchMishaps(run, instance);
  const orders = plan.readInput && handlerOrders();
  const isInputMadeUp = orders?.isInputMadeUp === true;
  const isAsked = orders?.sentTo === handlerLabel(plan) && !isStep;
  const endAttempt = isAsked ? beginAttempt(work, orders.sentTo, orders.otherAnswers === true) : undefined;
  const follower = plan.follow?.();
  let returned: { value: unknown; isPromise: boolean } | undefined;
  let clock: NodeJS.Timeout | undefined;
  let hasSettled = false;

  const settle = (outcome: Outcome, thrown?: unknown): void => {
    if (hasSettled) return;
    hasSettled = true;
    clearInterval(clock);
    const { crashes, printed } = currentWork.run(work, () => endMishaps({ thrown }));
    const readMadeUpInput =
      isInputMadeUp &&
      (plan.readInput?.(crashes.map(({ code }) => code).join("\n"), crashes.map(({ message }) => message).join("\n")) ??
        false);
    const wentOutside = handler.requests > 0 || handler.metStandIn === true;
    report({
      kind: "handler-settled",
      run,
      result: {
        isStop,
        isStep,
        outcome,
        crashes,
        printed,
        readMadeUpInput,
        readArguments: plan.readArguments?.(),
        wentOutside,
        metStandIn: handler.metStandIn || undefined,
        otherAnswers: endAttempt?.(outcome.kind === "threw" ? outcome.message : ""),
        routes: handler.routes.size > 0 ? [...handler.routes].slice(0, MAX_FIELDS) : undefined,
      },
    });
    follower?.(outcome, handler);
  };
  const answer = (): Answered => ({
    kind: "returned",
    fields: fieldsOf(plan.shown ? plan.shown(returned?.value) : returned?.value),
    hasEnded: lastsMs === undefined ? undefined : returned !== undefined,
    isPromise: returned?.isPromise ?? true,
    isMisplaced: plan.isMisplaced?.(returned?.value) || undefined,
    declined: plan.declined?.(returned?.value),
  });
  const onReturn = (value: unknown, isPromise: boolean): unknown => {
    returned = { value, isPromise };
    if (plan.hasAnswered?.(value) ?? true) settle(answer());
    return value;
  };
  const onThrow = (error: unknown): never => {
    const described = describeError(error);
    settle({ ...described, message: withoutRoots(described.message) }, error);
    throw error;
  };
  // Ticks are counted, so that time in which other code holds the main thread is not held against this handler.
  const startClock = (letGo?: () => void): void => {
    const afterMs = (options.handlers?.timeoutMs ?? Infinity) + (plan.allowanceMs ?? 0);
    let [ticks, ticksAnswered] = [0, 0];
    clock = setInterval(() => {
      if (lastsMs !== undefined) {
        if (++ticks * TICK_MS >= lastsMs) settle(answer());
      } else if (plan.hasAnswered?.(returned?.value)) {
        if (returned || ++ticksAnswered > TICKS_AFTER_ANSWER) settle(answer());
      } else if (++ticks * TICK_MS >= afterMs) {
        settle({ kind: "hung", afterMs, hasReturned: returned !== undefined, isInBackground });
        letGo?.();
      }
    }, TICK_MS).unref();
    report({ kind: "handler-yielded", run });
  };

  report({ kind: "handler-started", run, instance, handler: { kind, name } });
  let result: unknown;
  try {
    result = currentWork.run(work, invoke);
  } catch (error) {
    onThrow(error);
  }
  if (typeof (result as PromiseLike<unknown> | undefined)?.then !== "function") {
    onReturn(result, false);
    if (!hasSettled) startClock();
    return result;
  }
  return new Promise((resolve, reject) => {
    startClock(() => resolve(plan.overrun?.()));
    Promise.resolve(result)
      .then((value) => onReturn(value, true), onThrow)
      .then(resolve, reject);
  });
}

export function handlerOrders(): HandlerOrders | undefined {
  return options.handlers && readIfThere<HandlerOrders>(options.handlers.ordersFile);
}

export function fieldsOf(value: unknown): Answered["fields"] {
  const given: JsonObject = isObject(value) ? value : { "": value };
  const textOf = (field: unknown): string => (typeof field === "string" ? field : preview(field));
  return Object.fromEntries(
    Object.entries(given)
      .filter(([, field]) => field !== undefined && field !== null)
      .slice(0, MAX_FIELDS)
      .map(([key, field]) => [key, textOf(field).trim().slice(0, MAX_FIELD_LENGTH)]),
  );
}
