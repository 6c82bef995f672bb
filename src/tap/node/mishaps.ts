import type { Crash, Mishaps } from "../../evidence/call.ts";
import { isObject } from "../../system/values.ts";
import { currentWork } from "./channel.ts";
import { isOwnCode, withoutRoots } from "./copies.ts";
import { causesOf, describeCrash, type Moment, momentIn, variableBehind } from "./crashes.ts";
import { type Fate, listenToExceptions, onException, type Throw } from "./debugger.ts";
import { describeError } from "./describe.ts";
import { framesOutsideKit, isInHelper } from "./frames.ts";
import { watchAbsent } from "./patch.ts";

/** One error of a run. */
interface Raised extends Moment, Fate {
  /** What the variable held at which the failing expression starts. */
  operand?: unknown;
}

/** How a run ended, and what it was given. */
export interface Ending {
  thrown?: unknown;
  /** As the function gave it, which may be a promise. */
  returned?: unknown;
  params?: unknown;
}

const MAX_ERRORS = 200;
const MAX_CRASHES = 10;
const MAX_CAUGHT = 3;
/** Deeper inside Node, an error is one that Node catches itself. */
const FRAMES_OF_A_NODE_CALL = 3;

const runs = new Map<number, { errors: Map<unknown, Raised>; printed: Set<string> }>();
let isListening = false;

/** Collects what goes wrong in one run of a tool or a handler, until the returned function is called. */
export function watchMishaps(run: number, instance: string): (ending: Ending) => Mishaps {
  if (!isListening) onException(() => currentRun() !== undefined, note);
  isListening = true;
  const { errors, printed } = { errors: new Map<unknown, Raised>(), printed: new Set<string>() };
  runs.set(run, { errors, printed });
  const stopListening = listenToExceptions();
  return ({ thrown, returned, params }) => {
    stopListening();
    runs.delete(run);
    const [escaped, now] = [causesOf(thrown), momentIn(run, instance)];
    // The debugger has no room to pause on a full stack.
    for (const error of escaped) if (!errors.has(error)) errors.set(error, now);
    const endsRun = ({ ending }: Raised): boolean => ending !== undefined && [returned, ...escaped].includes(ending);
    const crashes = [...errors].flatMap(([error, raised]): Crash | [] => {
      const { operand, afterRequests, afterStandIn } = raised;
      const crash = describeCrash(error, instance, operand);
      const fate = { escaped: escaped.includes(error), endedRun: endsRun(raised), afterRequests, afterStandIn };
      return crash ? { ...crash, ...fate, isInArguments: operand !== undefined && operand === params } : [];
    });
    const caught = [...errors]
      .filter(([error, { afterRequests }]) => !escaped.includes(error) && afterRequests === now.afterRequests)
      .map(([error, raised]) => ({
        message: withoutRoots(describeError(error).message),
        byOwnCode: isOwnCode(instance, raised.catcher ?? fileThatRaised(error)),
        wasTest: isParseError(error) && raised.catcher !== undefined && !endsRun(raised),
      }))
      .toSorted((a, b) => Number(a.byOwnCode) - Number(b.byOwnCode))
      .slice(-MAX_CAUGHT);
    return { crashes: crashes.slice(-MAX_CRASHES), caught, printed: [...printed] };
  };
}

/** The engine asks each object that it puts into a text for this method, and no type check does. */
export function watchPrinting(): void {
  const { toString } = Object.prototype as { toString: (this: unknown) => string };
  watchAbsent(Object.prototype, Symbol.toPrimitive, (self) => {
    const run = runs.size > 0 ? currentRun() : undefined;
    if (run && (self as { toString?: unknown }).toString === toString) run.printed.add(toString.call(self));
  });
}

function currentRun(): { errors: Map<unknown, Raised>; printed: Set<string> } | undefined {
  const work = currentWork.getStore();
  return runs.get((work?.call ?? work?.handler)?.run ?? 0);
}

function note(thrown: Throw): void {
  const { error, files, isInCatch } = thrown;
  const [work, errors] = [currentWork.getStore(), currentRun()?.errors];
  if (!work || !errors || isInHelper(files)) return;
  const { instance } = work;
  const isOwn = (file = ""): boolean => isOwnCode(instance, file);
  let raised = errors.get(error);
  if (!raised) {
    const handled = isInCatch && isOwn(files[0]) && [...errors].findLast(([earlier]) => isOwn(fileThatRaised(earlier)));
    if (handled) handled[1].ending ??= error;
    const variable = isOwn(files[0]) ? variableBehind(error, instance) : undefined;
    const moment = momentIn((work.call ?? work.handler)?.run ?? 0, instance);
    raised = { ...moment, operand: variable && thrown.valueOf(variable) };
    const [oldest] = errors.set(error, raised).keys();
    if (errors.size > MAX_ERRORS) errors.delete(oldest);
  }
  // Whoever throws it again has not dealt with it.
  raised.catcher = undefined;
  if (errors.size < MAX_ERRORS && files.some(isOwn)) thrown.follow(raised);
}

/** Where a promise carries an error, the code that raised it, or called Node for that, is taken to have caught it. */
function fileThatRaised(error: unknown): string {
  const nearby = framesOutsideKit(error).slice(0, FRAMES_OF_A_NODE_CALL);
  return nearby.find(({ file }) => file.startsWith("/"))?.file ?? "";
}

function isParseError(error: unknown): boolean {
  return error instanceof SyntaxError || (isObject(error) && error.code === "ERR_INVALID_URL");
}
