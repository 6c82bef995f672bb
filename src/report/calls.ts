import type { HttpAnswer } from "../evidence/call.ts";
import { unreadIn } from "../evidence/proof.ts";
import type { JudgedCall } from "../rules/facts.ts";
import { isError } from "../rules/finding.ts";
import { fingerprint, isObject, jsonIn, mapValues, shorten, unique } from "../system/values.ts";
import type { CallReport, ExchangeReport } from "./schema.ts";

const MAX_LENGTH = 10_000;
const MAX_SHAPE_DEPTH = 8;
/** What the kit has made up: an argument, or a text of the stand-in's. */
const MADE_UP = /\b(?:probe|stand-in)-[\w-]*\w/g;

export function reportCall(judged: JudgedCall): CallReport {
  const { evidence, verdict, stages, note, label, action, isExperiment } = judged;
  const {
    callId,
    agent,
    form,
    args,
    model,
    audit: [row],
    executions,
  } = evidence;
  const json = JSON.stringify(args);
  const outcome = executions?.find(({ plugin }) => plugin === judged.plugin)?.outcome;
  const unread = unreadIn(evidence);
  const { data = "", hasMedia = false } = outcome?.kind === "returned" ? outcome : {};
  const cut = ({ status, contentType, body }: HttpAnswer): HttpAnswer => ({
    status,
    contentType,
    body: shorten(body, MAX_LENGTH),
  });
  const requests = evidence.requests.map(({ method, url, headers, body, standInAnswer, answer }, index) => ({
    method,
    url,
    headers,
    body: shorten(body, MAX_LENGTH),
    carries: judged.requests[index]?.carries ?? [],
    answer: standInAnswer
      ? { ...cut(standInAnswer), standIn: true, reads: standInAnswer.reads }
      : answer && { ...cut(answer), isMock: answer.isMock },
  }));
  return {
    callId,
    label,
    action,
    experiment: isExperiment,
    agent,
    form,
    verdict,
    stages,
    arguments: json.length > MAX_LENGTH ? shorten(json, MAX_LENGTH) : args,
    unread: unread.length > 0 ? unread : undefined,
    requests: requests.length > 0 ? requests : undefined,
    result: model.result && shorten(model.result.text, MAX_LENGTH),
    shape:
      verdict === "dispatched" && model.result
        ? {
            text: shapeOf(model.result.text),
            details:
              data && fingerprint(jsonIn(data)) !== fingerprint(jsonIn(model.result.text)) ? shapeOf(data) : undefined,
            media: hasMedia || undefined,
          }
        : undefined,
    audit: row && { id: row.id, eventType: row.eventType, outcome: row.outcome, error: row.error ?? undefined },
    durationMs: row?.durationMs ?? undefined,
    note: note ?? judged.findings.find(isError)?.message,
  };
}

/** A call's parts in the order in which they happened, each with its title. */
export function stepsOfCall({ arguments: args, requests = [], result, audit, note }: CallReport): [string, string][] {
  const steps: [string, string | undefined][] = [
    ["Arguments", typeof args === "string" ? args : JSON.stringify(args, null, 2)],
    ...requests.flatMap(stepsOfExchange),
    ["Result", result === undefined ? undefined : laidOut(result)],
    ["Audit row", audit && [`#${audit.id}`, audit.eventType, audit.outcome, audit.error ?? []].flat().join("  ")],
    ["Note", note === result ? undefined : note],
  ];
  return steps.filter((step): step is [string, string] => step[1] !== undefined);
}

export function titleOfCall({ action, label }: CallReport): string {
  return [action, label].filter(Boolean).join(", ");
}

function stepsOfExchange({ method, url, headers, body, answer }: ExchangeReport): [string, string | undefined][] {
  const lines = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join("\n");
  const read = answer?.reads?.length ? `The tool read: ${answer.reads.join(", ")}` : undefined;
  return [
    ["Request", lines(`${method} ${url}`, headers, body && `\n${laidOut(body)}`)],
    [
      answer?.standIn ? "Stand-in" : "Answer",
      answer && lines(`${answer.status} ${answer.contentType}`, read, answer.body && `\n${laidOut(answer.body)}`),
    ],
  ];
}

/** JSON gets its line breaks, unless reading it would change it, as it does a very large number. */
function laidOut(text: string): string {
  const value = jsonIn(text);
  return JSON.stringify(value) === text ? JSON.stringify(value, null, 2) : text;
}

/** The fields of a text that is JSON. Other values show by their type, and by the made-up values in them, not by their words. */
function shapeOf(value: unknown, depth = 0): unknown {
  const parsed = depth === 0 ? jsonIn(String(value)) : value;
  if (typeof parsed !== "object" || parsed === null) {
    const marks = typeof value === "string" ? unique(value.match(MADE_UP) ?? []) : [];
    const type = typeof value === "string" ? "text" : value === null ? "null" : typeof value;
    return marks.length > 0
      ? `${type} with ${marks.slice(0, 30).join(", ")}`
      : typeof value === "boolean"
        ? value
        : type;
  }
  if (depth >= MAX_SHAPE_DEPTH) return "…";
  if (isObject(parsed)) return mapValues(parsed, (field) => shapeOf(field, depth + 1));
  const items = (parsed as unknown[]).slice(0, 50).map((item) => shapeOf(item, depth + 1));
  return [...new Map(items.map((item) => [fingerprint(item), item])).values()].slice(0, 3);
}
