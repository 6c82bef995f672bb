import { unescape } from "node:querystring";
import type { CallEvidence, SentRequest } from "./call.ts";
import type { Denial } from "./denial.ts";
import type { PluginEvidence } from "./plugin.ts";
import { isObject, jsonIn, leavesOf } from "../system/values.ts";
import { ID_START } from "./stand-in.ts";

/** What a call's verdict rests on. */
export interface Proof {
  /** It rests on made-up settings, or on the stand-in's answers. */
  standIn: boolean;
  /** `carries` names the arguments whose values were in the request. */
  requests: { method: string; url: string; carries: string[] }[];
  /** The value of an argument is in the result or in a request. */
  showsArguments: boolean;
}

/** A shorter value, like a number, turns up by chance, and counts only beside its name or as a step of a path. */
const TELLING_LENGTH = 4;
const BASE64 = /[\w+/-]{16,}/g;

export function proofOf(call: CallEvidence, plugin: PluginEvidence | undefined): Proof {
  const requests = call.requests.map((request) => ({
    method: request.method,
    url: request.url,
    carries: argumentsIn(readable(request), call.args),
  }));
  const result = call.model.result?.whole ?? "";
  return {
    standIn: plugin?.madeUp !== undefined || wasAnsweredByStandIn(call),
    requests,
    showsArguments: requests.some(({ carries }) => carries.length > 0) || argumentsIn(result, call.args).length > 0,
  };
}

export function wasAnsweredByStandIn({ requests }: Pick<CallEvidence, "requests">): boolean {
  return requests.some(({ standInAnswer }) => standInAnswer);
}

/** The arguments that the tool is known not to have looked at. */
export function unreadIn({ args, executions: [run] = [] }: Pick<CallEvidence, "args" | "executions">): string[] {
  return !run || run.readEverything ? [] : Object.keys(args).filter((name) => !run.reads.includes(name));
}

/** The values that a call had from the kit or from a test: its arguments, and what the stand-in or a mock told it. */
export function givenIn({ args, requests }: CallEvidence): string[] {
  const told = requests.map(({ standInAnswer, answer }) => jsonIn((standInAnswer ?? answer)?.body ?? ""));
  return leavesOf([args, leavesOf(args).map((value) => jsonIn(String(value))), told]).flatMap((value) =>
    value === undefined || value === "" ? [] : String(value as string),
  );
}

/** Tells whether a value is one of those, or is made from one. */
export function isGivenIn(call: CallEvidence): (value: unknown) => boolean {
  const given = givenIn(call);
  return (value) =>
    leavesOf(value)
      .map(String)
      .some((text) => given.includes(text) || new RegExp(`probe|stand.in|${ID_START}`, "i").test(text));
}

/** All that a call was refused, by the kernel or by the network guard. */
export function denialsOf({ denials, blockedHosts }: CallEvidence): Denial[] {
  return [...denials, ...blockedHosts.map((target) => ({ act: "connect" as const, target }))];
}

/** The names of the arguments that have a value in the text. */
export function argumentsIn(text: string, args: Record<string, unknown>): string[] {
  const plain = withoutSpelling(text);
  const shows = (value: unknown, name: string): boolean => {
    if (Array.isArray(value)) return value.some((item) => shows(item, name));
    if (isObject(value)) return Object.entries(value).some(([key, item]) => shows(item, key));
    if (typeof value !== "string" && typeof value !== "number" && typeof value !== "boolean") return false;
    const words = withoutSpelling(String(value));
    if (words === " ") return false;
    if (typeof value !== "boolean" && words.trim().length >= TELLING_LENGTH) return plain.includes(words.trim());
    return (
      plain.includes(withoutSpelling(name).trimEnd() + words) ||
      (/id$/i.test(name) && text.split(/[/?\s]/).includes(String(value)))
    );
  };
  return Object.keys(args).filter((name) => shows(args[name], name));
}

/** A mail or a file travels as base64. */
function readable({ url, headers, body }: SentRequest): string {
  const decoded = (body.match(BASE64) ?? []).map((run) => Buffer.from(run, "base64").toString());
  return [unescape(url), headers, body, unescape(body), ...decoded].join("\n");
}

/** Words between single spaces, so that neither case, quoting nor a `+` for a space hides a value. */
function withoutSpelling(text: string): string {
  return ` ${text.replaceAll(/\\[nrt]/g, " ").replaceAll(/([a-z])([A-Z])/g, "$1 $2")} `
    .toLowerCase()
    .replaceAll(/[^\p{L}\p{N}]+/gu, " ");
}
