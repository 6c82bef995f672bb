import { existsSync } from "node:fs";
import type { Crash } from "../../evidence/call.ts";
import { fixForProgrammingError } from "../../evidence/engine-errors.ts";
import { builtFileAt } from "../../system/source-maps.ts";
import { isObject, type JsonObject } from "../../system/values.ts";
import { currentWork } from "./channel.ts";
import { isOwnCode, ownPath, sourceFolderOf, withoutRoots } from "./copies.ts";
import { codeAround } from "./debugger.ts";
import { type Frame, framesOf, pathOf } from "./frames.ts";
import { requestsSentIn } from "./requests.ts";
import { placeInSource } from "./source-place.ts";
import { hasStandInAnswered } from "./stand-in/memory.ts";

export type Moment = Pick<Crash, "afterRequests" | "afterStandIn">;

const MODULE_ERRORS = new Set<unknown>(["ERR_MODULE_NOT_FOUND", "MODULE_NOT_FOUND", "ERR_PACKAGE_PATH_NOT_EXPORTED"]);
const ENGINE_CLASSES = new Set<unknown>([TypeError, ReferenceError, RangeError, SyntaxError]);
const NEVER_FROM_DATA = /constant variable|private member|does not provide an export|is not a constructor/;
/** Data can have these methods and no other, so no data cures a call of any other. */
const METHODS_OF_DATA = new Set(
  [Object, Array, String, Number, Date, Buffer].flatMap(({ prototype }) => Object.getOwnPropertyNames(prototype)),
);
/** A comment, a string, or a template, which the failing place may be inside of. */
const PROSE = /\/\/.*|\/\*[^]*?\*\/|`(?:\\.|[^`\\])*(?:`|$)|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'/g;
const LINES_BEFORE = 4;

/** The crash in what `register` or a factory threw, if it is one. */
export function crashIn(thrown: unknown, instance: string): Crash | undefined {
  const crash = causesOf(thrown)
    .map((error) => describeCrash(error, instance, undefined))
    .find(Boolean);
  return crash && { ...crash, ...momentIn(0, instance), escaped: true };
}

/** The variable at which the expression starts that failed in the plugin's own code. */
export function variableBehind(error: unknown, instance: string): string | undefined {
  const own = framesOf(error).find(({ file }) => isOwnCode(instance, file));
  return error instanceof TypeError ? pathTo(error.message, bareCodeAt(own).before)[0] : undefined;
}

export function momentIn(run: number, instance: string): Moment {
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

export function causesOf(error: unknown, depth = 0): unknown[] {
  return isObject(error) && depth < 10 ? [error, ...causesOf(error.cause, depth + 1)] : [];
}

/** `operand` is what that variable held, where the debugger saw it. */
export function describeCrash(
  error: unknown,
  instance: string,
  operand: unknown,
): Omit<Crash, keyof Moment | "escaped"> | undefined {
  if (!isObject(error) || typeof error.message !== "string") return undefined;
  const frames = framesOf(error);
  const kind = kindOf(error, error.message, frames, instance);
  if (!kind) return undefined;
  const own = frames.find(({ file }) => isOwnCode(instance, file));
  const { before, after } = bareCodeAt(own);
  const importer = /(?:imported from |Require stack:\n- )(.+)/.exec(error.message)?.[1];
  return {
    // No data makes up for a missing `await`.
    kind: operand instanceof Promise ? "wrong-code" : kind,
    name: String(error.name),
    message: withoutRoots(error.message.split("\nRequire stack:")[0] ?? "").slice(0, 1000),
    at: own && placeOf(own, instance),
    inOwnCode:
      kind === "missing-file" ||
      (importer ? isOwnCode(instance, pathOf(importer)) : own !== undefined && own === frames.find(isInFile)),
    code: before + after,
    path: pathTo(error.message, before),
  };
}

/** The last lines before a place and the start of what follows, which no rewording of a comment or a message changes. */
function bareCodeAt(frame: Frame | undefined): { before: string; after: string } {
  // Comments may take up most of the lines.
  const { before, after } = codeAround(frame, 2, LINES_BEFORE * 10);
  const lines = before
    .replaceAll(PROSE, (text) =>
      /^(["'])[\w$.-]+\1$/.test(text) ? text : (text.match(/\$\{[^}]*\}?/g)?.join("") ?? ""),
    )
    .replaceAll(/\s*\.\s*/g, ".")
    .split(/\n\s*/);
  return {
    before: lines
      .slice(-1 - LINES_BEFORE)
      .join("\n")
      .slice(-500),
    after: /^[^"'`}/\n]{0,80}/.exec(after)?.[0] ?? "",
  };
}

function placeOf(frame: Frame, instance: string): Crash["at"] {
  const origin = builtFileAt(frame.file)?.originOf(frame.line, frame.column);
  const source = origin && ownPath(instance, origin.file);
  if (source) return { file: source, line: origin.line };
  const file = ownPath(instance, frame.file);
  if (file) return { file, line: frame.line };
  const folder = sourceFolderOf(instance, frame.file);
  return folder ? placeInSource(folder, codeAround(frame)) : undefined;
}

function pathTo(message: string, before: string): string[] {
  const [, path] =
    /^([\w$.?]+)(?:\.[\w$]+ is not a function| is not iterable)/.exec(message) ??
    /([\w$.?]+)\.$/.exec(before.slice(-100)) ??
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
  if (fixForProgrammingError(message)) return isBeyondData(message, bareCodeAt(top)) ? "wrong-code" : "wrong-value";
  // `fetch` and Node's argument checks throw these classes too, from frames of their own.
  if (code !== undefined || !raisedIn || !isOwnCode(instance, raisedIn.file)) return undefined;
  return error instanceof TypeError ? "wrong-value" : "unparsable";
}

/** Whether what was missing is something that no answer, argument or setting supplies. */
function isBeyondData(message: string, { before, after }: { before: string; after: string }): boolean {
  const called = calledName(message, after);
  const [root = called, second] = pathTo(message, before);
  if (root === "api" && second === "runtime") return true;
  const [, ...definitions] = root
    ? before.split(new RegExp(`(?<![\\w$.])${root.replaceAll("$", "\\$")} ?= ?(?!=)`))
    : [];
  // Data picks the entry of a table, and so whether there is one.
  const isLookedUp = before.endsWith("].") || /^[^;\n]*([\w$)]\[|\.(get|find)\()/.test(definitions.at(-1) ?? "");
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
