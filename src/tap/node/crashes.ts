import { existsSync } from "node:fs";
import type { Crash } from "../../evidence/call.ts";
import { fixForProgrammingError } from "../../evidence/engine-errors.ts";
import { isObject, type JsonObject } from "../../system/values.ts";
import { currentWork } from "./channel.ts";
import { ownPath, withoutRoots } from "./copies.ts";
import { codeAround, listenToExceptions, onException } from "./debugger.ts";
import { type Frame, framesOf, pathOf } from "./frames.ts";
import { requestsSentIn } from "./requests.ts";
import { hasStandInAnswered } from "./stand-in/memory.ts";

type Moment = Pick<Crash, "afterRequests" | "afterStandIn">;

const MAY_BE_CRASH = /^(\w*(Type|Reference|Range|Syntax)Error\b|Error\b.*(ENOENT|Cannot find|is not defined by))/;
const MODULE_ERRORS = new Set<unknown>(["ERR_MODULE_NOT_FOUND", "MODULE_NOT_FOUND", "ERR_PACKAGE_PATH_NOT_EXPORTED"]);
const ENGINE_CLASSES = new Set<unknown>([TypeError, ReferenceError, RangeError, SyntaxError]);
const NEVER_FROM_DATA = /constant variable|private member|does not provide an export|is not a constructor/;
/** Data can have these methods and no other, so no data cures a call of any other. */
const METHODS_OF_DATA = new Set(
  [Object, Array, String, Number, Date, Buffer].flatMap(({ prototype }) => Object.getOwnPropertyNames(prototype)),
);
const MAX_ERRORS = 200;
const MAX_CRASHES = 10;

const errorsByRun = new Map<number, Map<unknown, Moment>>();
let isListening = false;

/** Collects the errors of one run of a tool. The returned function ends that, and is given what the tool threw. */
export function watchCrashes(run: number, instance: string): (thrown?: unknown) => Crash[] {
  if (!isListening) onException((summary) => MAY_BE_CRASH.test(summary), note);
  isListening = true;
  const errors = new Map<unknown, Moment>();
  errorsByRun.set(run, errors);
  const stopListening = listenToExceptions();
  return (thrown) => {
    stopListening();
    errorsByRun.delete(run);
    const escaped = causesOf(thrown);
    // The debugger has no room to pause on a full stack.
    for (const error of escaped) if (!errors.has(error)) errors.set(error, momentIn(run, instance));
    return [...errors]
      .flatMap(([error, moment]) => describe(error, instance, { ...moment, escaped: escaped.includes(error) }) ?? [])
      .slice(-MAX_CRASHES);
  };
}

/** The crash in what `register` or a factory threw, if it is one. */
export function crashIn(thrown: unknown, instance: string): Crash | undefined {
  const moment = { ...momentIn(0, instance), escaped: true };
  return causesOf(thrown)
    .map((error) => describe(error, instance, moment))
    .find(Boolean);
}

function note(error: unknown): void {
  const work = currentWork.getStore();
  const errors = work?.call && errorsByRun.get(work.call.run);
  if (!work?.call || !errors || errors.has(error)) return;
  const [oldest] = errors.set(error, momentIn(work.call.run, work.instance)).keys();
  if (errors.size > MAX_ERRORS) errors.delete(oldest);
}

function momentIn(run: number, instance: string): Moment {
  const requests = requestsSentIn(run);
  const earlier = hasStandInAnswered(instance) ? "earlier" : undefined;
  return {
    afterRequests: requests.length,
    afterStandIn: requests.some(({ standInAnswer }) => standInAnswer) ? "in-this-call" : earlier,
  };
}

function causesOf(error: unknown, depth = 0): unknown[] {
  return isObject(error) && depth < 10 ? [error, ...causesOf(error.cause, depth + 1)] : [];
}

function describe(error: unknown, instance: string, known: Moment & { escaped: boolean }): Crash | undefined {
  if (!isObject(error) || typeof error.message !== "string") return undefined;
  const frames = framesOf(error);
  const kind = kindOf(error, error.message, frames, instance);
  if (!kind) return undefined;
  const own = frames.find(({ file }) => ownPath(instance, file));
  const file = own && ownPath(instance, own.file);
  const { before, after } = codeAround(own);
  const importer = /(?:imported from |Require stack:\n- )(.+)/.exec(error.message)?.[1];
  return {
    kind,
    name: String(error.name),
    message: withoutRoots(error.message.split("\nRequire stack:")[0] ?? "").slice(0, 1000),
    at: own && file ? { file, line: own.line } : undefined,
    inOwnCode:
      kind === "missing-file" ||
      (importer ? Boolean(ownPath(instance, pathOf(importer))) : own !== undefined && own === frames.find(isInFile)),
    code: before + (after.split("\n")[0] ?? "").slice(0, 80),
    path:
      (/^([\w$.?]+)(?:\.[\w$]+ is not a function| is not iterable)/.exec(error.message) ??
        /([\w$.?]+)\.$/.exec(before.slice(-100)))?.[1]?.split(/\??\./) ?? [],
    ...known,
  };
}

function kindOf(error: JsonObject, message: string, frames: Frame[], instance: string): Crash["kind"] | undefined {
  const { code, path } = error;
  const [top] = frames;
  const isConstructed = (): boolean => {
    const { after } = codeAround(top);
    // The engine points at a `new` too, if that is what failed.
    return /^(new\s+)?[\w$.]*Error\s*\(/.test(after) || (/^new\b/.test(after) && !message.endsWith("a constructor"));
  };
  if (code === "ENOENT") {
    const isOwn = typeof path === "string" && ownPath(instance, pathOf(path)) !== undefined;
    return isOwn && !existsSync(path) && !isConstructed() ? "missing-file" : undefined;
  }
  if (MODULE_ERRORS.has(code)) return isConstructed() ? undefined : "missing-module";
  if (code === "ERR_INVALID_ARG_TYPE") return /Received (undefined|null)/.test(message) ? "wrong-value" : undefined;

  // `fetch` and argument checks throw these classes too, in words of their own.
  if (!ENGINE_CLASSES.has(error.constructor) || !fixForProgrammingError(message) || isConstructed()) return undefined;
  // Code that the tool evaluates for its caller is not its own.
  if (/^\s+at (eval |evalmachine)/m.test(String(error.stack).split("\n    at ", 2).join("\n    at "))) return undefined;
  if (error instanceof ReferenceError || NEVER_FROM_DATA.test(message)) return "wrong-code";
  const called = calledName(message, codeAround(top).after);
  return called !== undefined && !METHODS_OF_DATA.has(called) ? "wrong-code" : "wrong-value";
}

/** The name of the function that was not there, or whose owner was not. */
function calledName(message: string, codeAfter: string): string | undefined {
  const read = /\(reading '([\w$]+)'\)$/.exec(message)?.[1];
  if (read !== undefined) return codeAfter.startsWith(`${read}(`) ? read : undefined;
  // "… or its return value is not iterable" leaves open which of the two it was.
  return /([\w$]+)\)? is not a function$/.exec(message.slice(-200))?.[1]?.replace(/^(undefined|null)$/, "valueOf");
}

function isInFile({ file }: Frame): boolean {
  return file.startsWith("/");
}
