import { existsSync } from "node:fs";
import type { Crash } from "../../evidence/call.ts";
import { fixForProgrammingError } from "../../evidence/engine-errors.ts";
import { isObject, type JsonObject } from "../../system/values.ts";
import { catchClauseAround } from "./catch-clause.ts";
import { currentWork } from "./channel.ts";
import { isOwnCode, ownPath, sourceFolderOf, withoutRoots } from "./copies.ts";
import { codeAround, listenToExceptions, onException } from "./debugger.ts";
import { type Frame, framesOf, pathOf } from "./frames.ts";
import { requestsSentIn } from "./requests.ts";
import { placeInSource } from "./source-place.ts";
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
const LINES_TO_CATCH = 200;
const MAX_ERRORS = 200;
const MAX_CRASHES = 10;

const errorsByRun = new Map<number, Map<unknown, Moment>>();
let isListening = false;

/** Collects the errors of one run of a tool or a handler. The returned function ends that, and is given what it threw. */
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
  const { run = 0 } = work?.call ?? work?.handler ?? {};
  const errors = errorsByRun.get(run);
  if (!work || !errors || errors.has(error)) return;
  const [oldest] = errors.set(error, momentIn(run, work.instance)).keys();
  if (errors.size > MAX_ERRORS) errors.delete(oldest);
}

function momentIn(run: number, instance: string): Moment {
  const requests = requestsSentIn(run);
  const earlier = hasStandInAnswered(instance) ? "earlier" : undefined;
  const { handler } = currentWork.getStore() ?? {};
  if (handler?.run === run)
    return { afterRequests: handler.requests, afterStandIn: handler.metStandIn ? "in-this-call" : earlier };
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
  const ownFrames = frames.filter(({ file }) => isOwnCode(instance, file));
  const [own] = ownFrames;
  const { before, after } = codeAround(own);
  const importer = /(?:imported from |Require stack:\n- )(.+)/.exec(error.message)?.[1];
  return {
    kind,
    name: String(error.name),
    message: withoutRoots(error.message.split("\nRequire stack:")[0] ?? "").slice(0, 1000),
    at: own && placeOf(own, instance),
    inOwnCode:
      kind === "missing-file" ||
      (importer ? isOwnCode(instance, pathOf(importer)) : own !== undefined && own === frames.find(isInFile)),
    code: before + (after.split("\n")[0] ?? "").slice(0, 80),
    path: pathTo(error.message, before),
    catchClause: known.escaped
      ? undefined
      : ownFrames.map((frame) => catchClauseAround(codeAround(frame, LINES_TO_CATCH).after)).find(Boolean),
    ...known,
  };
}

function placeOf(frame: Frame, instance: string): Crash["at"] {
  const file = ownPath(instance, frame.file);
  if (file) return { file, line: frame.line };
  const folder = sourceFolderOf(instance, frame.file);
  return folder ? placeInSource(folder, codeAround(frame)) : undefined;
}

function pathTo(message: string, codeBefore: string): string[] {
  const [, path] =
    /^([\w$.?]+)(?:\.[\w$]+ is not a function| is not iterable)/.exec(message) ??
    /([\w$.?]+)\.$/.exec(codeBefore.slice(-100)) ??
    [];
  return path?.split(/\??\./) ?? [];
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

  if (!ENGINE_CLASSES.has(error.constructor) || isConstructed()) return undefined;
  // Code that the tool evaluates for its caller is not its own.
  if (/^\s+at (eval |evalmachine)/m.test(String(error.stack).split("\n    at ", 2).join("\n    at "))) return undefined;
  if (error instanceof ReferenceError || NEVER_FROM_DATA.test(message)) return "wrong-code";
  const raisedIn = frames.find(({ file }) => file !== "");
  if (fixForProgrammingError(message)) return isBeyondData(message, codeAround(top)) ? "wrong-code" : "wrong-value";
  // `fetch` and Node's argument checks throw these classes too, from frames of their own.
  if (code !== undefined || !raisedIn || !isOwnCode(instance, raisedIn.file)) return undefined;
  return error instanceof TypeError ? "wrong-value" : "unparsable";
}

/** Whether what was missing is something that no answer, argument or setting supplies. */
function isBeyondData(message: string, { before, after }: { before: string; after: string }): boolean {
  const called = calledName(message, after);
  const [root = called, second] = pathTo(message, before);
  if (root === "api" && second === "runtime") return true;
  const definitions = root ? before.split(new RegExp(`(?<![\\w$.])${root.replaceAll("$", "\\$")} ?= ?(?!=)`)) : [];
  const source = definitions.length > 1 ? (definitions.at(-1)?.split(/[;\n]/)[0] ?? "") : "";
  if (/^[\w$.]+\.(json|text)\(\)$/.test(source)) return true;
  // Data picks the entry of a table, and so whether there is one.
  const isLookedUp = before.endsWith("].") || /[\w$)]\[|\.(get|find)\(/.test(source);
  return called !== undefined && !METHODS_OF_DATA.has(called) && !isLookedUp;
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
