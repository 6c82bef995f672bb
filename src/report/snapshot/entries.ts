// What a snapshot keeps of a report: all that a plugin decides, and nothing that its machine or its host does.
import { realpathSync } from "node:fs";
import { hostname, tmpdir } from "node:os";
import { outlineOf, routeOf } from "../../evidence/exchange.ts";
import { handlerLabel } from "../../evidence/handler.ts";
import { redactValue } from "../../evidence/secrets.ts";
import { ID_START } from "../../evidence/stand-in.ts";
import { groupBy } from "../../system/group-by.ts";
import { fingerprint, isObject, type JsonObject, mapValues, patternOf, without } from "../../system/values.ts";
import { titleOfCall } from "../calls.ts";
import type { CallReport, ExchangeReport, PluginReport, RunReport, ToolReport } from "../schema.ts";

/** With which the stand-in marks each answer. A tool may send that text on. */
const SERIAL = /(?<=[[{])\t[\t ]{20}/g;

export interface PluginEntry {
  /** What its calls and their results depend on. */
  madeWith: string;
  /** As `--openapi` named them. A later run that names none uses these. */
  openapi?: string[];
  /** Requests that only prepare others, as for a token. Whichever call comes first sends them. */
  preparation?: JsonObject[];
  tools: Record<string, ToolEntry>;
  handlers?: Record<string, JsonObject>;
}

export interface ToolEntry {
  description?: string;
  hints?: unknown;
  parameters?: unknown;
  calls?: Record<string, CallEntry>;
}

export interface CallEntry {
  /** Those that the tool looked at. */
  arguments: unknown;
  requests?: JsonObject[];
  verdict?: string;
  result?: unknown;
}

/** `root` is the project's folder. */
export function entryOf(plugin: PluginReport, run: RunReport, root: string, openapi?: string[]): PluginEntry {
  const [form] = run.forms ?? [];
  const preparing = preparationOf(plugin.tools);
  const isOwn = (request: ExchangeReport): boolean => !preparing.some((each) => routeOf(each) === routeOf(request));
  // What a real service has said in preparation, such as an account's id, may stand anywhere in a later request.
  const shown = preparing.some(isReal) ? originOf : requestEntry;
  const handlers = (plugin.handlers ?? []).map(({ kind, name, verdict, answers, routes }) => [
    handlerLabel({ kind, name }),
    // A service works on in the background, so its requests depend on timing.
    { verdict, answers, requests: kind === "service" ? undefined : routes },
  ]);
  const tools = plugin.tools.map((tool) => {
    const calls = (tool.calls ?? []).filter((call) => call.form === form && !call.experiment);
    return [tool.name, toolEntry(tool, calls, (call) => callEntry(call, isOwn, shown))] as const;
  });
  const entry: PluginEntry = {
    madeWith: `${form}, answered by ${run.answeredBy ?? "the stand-in"}`,
    openapi,
    preparation: preparing.length > 0 ? inOrder(preparing.map(shown)) : undefined,
    tools: byName(tools),
    handlers: handlers.length > 0 ? (sorted(Object.fromEntries(handlers)) as PluginEntry["handlers"]) : undefined,
  };
  return withoutPlaces(entry, root);
}

/** The requests that come before another, have no argument in them, and that a later call of the tool does without. */
export function preparationOf(tools: ToolReport[]): ExchangeReport[] {
  const found = tools.flatMap(({ calls = [] }) =>
    calls.flatMap(({ requests = [], action }, index) => {
      const later = calls.slice(index + 1).filter((call) => call.requests && call.action === action);
      const isSpared = (request: ExchangeReport): boolean =>
        later.length > 0 && later.every((call) => !call.requests?.some((each) => routeOf(each) === routeOf(request)));
      return requests.slice(0, -1).filter((request) => request.carries.length === 0 && isSpared(request));
    }),
  );
  return groupBy(found, routeOf).map(([first]) => first);
}

/** Gives a name to each value whose origin the kit knows, and that another machine or another argument would change. */
export function withoutPlaces<Data>(data: Data, root: string): Data {
  const inJson = (text: string): string => patternOf(JSON.stringify(text).slice(1, -1));
  const names: [string, string][] = [
    [`(${inJson(realpathSync(tmpdir()))}|${inJson(tmpdir())})/dispatch-probe-[\\w-]+`, "<scratch>"],
    // A short path such as /app may also be a part of an address.
    [String.raw`(?:(?<![\w./-])|(?<=file://|\\[nt]))${inJson(root)}(?![\w-])`, "<project>"],
    [`${ID_START}-[\\da-f-]{27}`, "<id>"],
    [String.raw`(?<=//(127\.0\.0\.1|localhost):)\d{5}`, "<port>"],
    // A machine with a plain word for a name cannot be told from that word.
    ...(/[\d.-]/.test(hostname()) ? [[`\\b${inJson(hostname())}\\b`, "<machine>"] as [string, string]] : []),
  ];
  const text = names.reduce(
    (rest, [pattern, name]) => rest.replaceAll(new RegExp(pattern, "g"), name),
    JSON.stringify(data),
  );
  return JSON.parse(text) as Data;
}

function toolEntry(tool: ToolReport, made: CallReport[], entryOfCall: (call: CallReport) => CallEntry): ToolEntry {
  // The latest has had what the others gave, such as an id.
  const chosen = groupBy(made, titleOfCall).map(
    (same) => same.findLast(({ verdict }) => verdict === "dispatched") ?? same[0],
  );
  return {
    description: tool.description || undefined,
    hints: sorted(tool.hints),
    parameters: sorted(tool.schema),
    calls: chosen.length > 0 ? byName(chosen.map((call) => [titleOfCall(call), entryOfCall(call)])) : undefined,
  };
}

function callEntry(
  call: CallReport,
  isOwn: (request: ExchangeReport) => boolean,
  shown: typeof requestEntry,
): CallEntry {
  const all = (call.requests ?? []).filter(isOwn);
  // What follows a real service's answer changes with its data.
  const real = all.findIndex(isReal);
  const requests = inOrder((real === -1 ? all : all.slice(0, real + 1)).map(shown));
  return {
    arguments: sorted(isObject(call.arguments) ? without(call.arguments, call.unread ?? []) : call.arguments),
    requests: requests.length > 0 ? requests : undefined,
    ...(real === -1 && {
      verdict: call.verdict === "dispatched" ? undefined : call.verdict,
      result: sorted(call.shape),
    }),
  };
}

function isReal({ answer }: ExchangeReport): boolean {
  return !answer?.standIn && !answer?.isMock;
}

function originOf({ method, url }: ExchangeReport): JsonObject {
  return { to: `${method} ${/^\w+:\/\/[^/?#]*/.exec(url)?.[0] ?? ""}` };
}

function requestEntry(request: ExchangeReport): JsonObject {
  const { query, headers, body } = outlineOf(request);
  const { reads } = request.answer ?? {};
  return {
    to: routeOf(request),
    query: sorted(redactValue(query, withoutLayout)),
    headers,
    body: sorted(redactValue(body, withoutLayout)),
    reads: reads?.length ? reads : undefined,
  };
}

/** A text with indented lines, such as a GraphQL query, is laid out anew whenever its code is. */
function withoutLayout(text: string): string {
  const own = text.replaceAll(SERIAL, "");
  return /\n[ \t]/.test(own) ? own.trim().replaceAll(/\s+/g, " ") : own;
}

/** Requests that are sent at once have no order. What has digits in it may change from run to run, and plays no part. */
function inOrder(requests: JsonObject[]): JsonObject[] {
  const keyOf = ({ to, ...rest }: JsonObject): string =>
    `${String(to)} ${fingerprint(rest)}`.replaceAll(/[\w.:+-]*\d[\w.:+-]*/g, "");
  return groupBy(requests, fingerprint)
    .map((same): JsonObject => ({ ...same[0], repeated: same.length > 1 || undefined }))
    .sort((a, b) => Number(keyOf(a) > keyOf(b)) - Number(keyOf(a) < keyOf(b)));
}

export function byName<Value>(entries: (readonly [string, Value])[]): Record<string, Value> {
  return Object.fromEntries(entries.toSorted(([a], [b]) => (a < b ? -1 : 1)));
}

function sorted(value: unknown, key = ""): unknown {
  if (Array.isArray(value)) return key === "required" ? value.map(String).sort() : value.map((item) => sorted(item));
  return isObject(value) ? byName(Object.entries(mapValues(value, sorted))) : value;
}
