import { find } from "../../diagnosis/find.ts";
import type { HandlerName } from "../../evidence/handler.ts";
import { type Verdict, verdictOf } from "../../rules/finding.ts";
import { type Change, changeRules } from "../../rules/table/change.ts";
import { groupBy } from "../../system/group-by.ts";
import { breaksOf } from "../../system/schema/breaks.ts";
import { isObject, leavesOf, shorten, unique, without } from "../../system/values.ts";
import { reportFinding } from "../build.ts";
import { findingsOf, pluginIn, rowOf, toolIn, wasChecked } from "../lookup.ts";
import type { FindingReport, PluginReport, RunReport } from "../schema.ts";
import { type CallEntry, entryOf, type PluginEntry, type ToolEntry } from "./entries.ts";
import { isDown, linesInSnapshot, type Snapshot, SNAPSHOT_FILE } from "./file.ts";
import { diffOf, patternIn } from "./lines.ts";

export interface Comparing {
  root: string;
  /** The run has every plugin of the project. */
  isWhole: boolean;
  /** Only some tools were called. */
  isNarrowed: boolean;
  /** The plugins did not start with nothing stored, as in a later round of `--watch`. */
  isWarm: boolean;
  /** Only a change that breaks callers is an error. */
  allowsAdditions: boolean;
}

interface CallChange {
  title: string;
  lines: string[];
  /** Those of them that break what a caller relies on. */
  breaks: string[];
  isCompared?: boolean;
}

const MAX_LINES = 30;
const MAX_LINE_LENGTH = 240;
const CONTEXT = 60;

/** The runs with a finding for each tool and handler that differs from the snapshot. */
export function applySnapshot(runs: RunReport[], snapshot: Snapshot, how: Comparing): RunReport[] {
  const isChecked = (id: string): boolean => runs.some((run) => pluginIn(run, id) || !wasChecked(run));
  const gone = how.isWhole ? Object.keys(snapshot).filter((id) => !isChecked(id)) : [];
  return runs.map((run, index) => {
    const caveats = [...(run.caveats ?? [])];
    const absent = index === 0 ? gone.map((id): PluginReport => ({ id, tools: [], findings: [] })) : [];
    const plugins = [...run.plugins, ...absent].map((plugin) => {
      const stored = Object.hasOwn(snapshot, plugin.id) ? snapshot[plugin.id] : undefined;
      if (isDown(plugin)) return plugin;
      if (!stored && !how.isWhole) return (caveats.push(`${SNAPSHOT_FILE} has no entry for ${plugin.id}.`), plugin);
      const now = entryOf(plugin, run, how.root);
      const was = stored ?? { ...now, tools: {}, handlers: {} };
      if (was.madeWith !== now.madeWith)
        caveats.push(
          `The snapshot was made with ${was.madeWith}, and this run with ${now.madeWith}, so only what the tools offer and some of their requests are compared.`,
        );
      return withChanges(plugin, changesIn(plugin, was, now, how), how.root);
    });
    return { ...run, plugins, caveats: caveats.length > 0 ? unique(caveats) : undefined };
  });
}

/** A suite makes other calls than `check`, so it holds only the parameters against the snapshot. */
export function withBreaksSince(snapshot: Snapshot | undefined, plugin: PluginReport, root: string): PluginReport {
  const changes = plugin.tools.flatMap(({ name: tool, schema }): Change[] => {
    const lines = breaksOf(snapshot?.[plugin.id]?.tools?.[tool]?.parameters, schema)
      .filter((line) => !patternIn(line))
      .map((line) => `- ${line}`);
    return lines.length > 0 ? [{ tool, what: "differs", lines }] : [];
  });
  return withChanges(plugin, changes, root);
}

/** A tool or a handler with an error among its changes is broken. */
export function withChanges(plugin: PluginReport, changes: Change[], root?: string): PluginReport {
  const lineOf = root && changes.length > 0 ? linesInSnapshot(root, plugin.id) : undefined;
  const findings = changes.flatMap(({ lines, ...change }): FindingReport[] => {
    const location = lineOf && { file: SNAPSHOT_FILE, line: lineOf(rowOf(change)) };
    const more = lines.length > MAX_LINES ? [`and ${lines.length - MAX_LINES} more`] : [];
    const shown = [...lines.slice(0, MAX_LINES).map(nearDifference), ...more];
    return find(changeRules, { ...change, lines }, undefined, { ...change, location }).map((found) =>
      reportFinding({ ...found, changes: shown.length > 0 ? shown : undefined }, "."),
    );
  });
  const judged = <Row extends { verdict: Verdict }>(row: Row, name: string | undefined): Row => {
    const verdict = verdictOf(findingsOf({ ...plugin, findings }, name), [row.verdict]);
    return verdict === row.verdict ? row : { ...row, verdict, note: undefined };
  };
  return {
    ...plugin,
    tools: plugin.tools.map((tool) => judged(tool, tool.name)),
    handlers: plugin.handlers?.map((handler) => judged(handler, rowOf({ handler }))),
    findings: [...plugin.findings, ...findings],
  };
}

/** Of a long text, shows the part in which it differs from what stands in its place on the other side. */
function nearDifference(line: string, _: number, lines: string[]): string {
  const start = line.indexOf(": ") + 2;
  const other = lines.find((each) => each[0] !== line[0] && each.startsWith(line.slice(1, start), 1)) ?? "";
  const from = line.split("").findIndex((unit, at) => at > 0 && unit !== other[at]) - CONTEXT;
  return shorten(from > start + CONTEXT ? `${line.slice(0, start)}…${line.slice(from)}` : line, MAX_LINE_LENGTH);
}

function changesIn(plugin: PluginReport, stored: PluginEntry, now: PluginEntry, how: Comparing): Change[] {
  const [[form, answers], [formNow, answersNow]] = [stored.madeWith.split(", "), now.madeWith.split(", ")];
  const [isSameForm, isAlike] = [form === formNow, answers === answersNow];
  const isFull = isSameForm && isAlike && !how.isNarrowed && !how.isWarm;
  const change = (lines: string[], breaks: string[], place: Partial<Change>): Change[] =>
    lines.length > 0
      ? [{ what: "differs", lines, isHarmless: how.allowsAdditions && breaks.length === 0, ...place }]
      : [];
  const removed = (lines: string[]): string[] => lines.filter((line) => line.startsWith("-"));
  const rows = (part: "tools" | "handlers"): string[] => Object.keys({ ...stored[part], ...now[part] });

  const tools = (how.isNarrowed ? Object.keys(now.tools) : rows("tools")).flatMap((tool) => {
    const [was, is] = [stored, now].map((each) => (Object.hasOwn(each.tools, tool) ? each.tools[tool] : undefined));
    if (!was || !is) return presence({ tool }, is !== undefined, how);
    // A tool that is broken anyway has a finding that says more, unless a baseline excuses that one.
    const isBroken = toolIn(plugin, tool)?.verdict === "broken";
    if (isBroken && !is.parameters) return [];
    const [before, after] = [was, is].map(({ description, hints, parameters }) => ({ description, hints, parameters }));
    const offer = diffOf(before, after);
    const calls = isBroken && !how.allowsAdditions ? [] : callChanges(was, is, { isFull, isAlike, isSameForm });
    const breaks = [...breaksOf(was.parameters, is.parameters), ...calls.flatMap((each) => each.breaks)];
    // A call comes or goes with a parameter or a value, of which the offer tells already.
    const told = calls.filter(({ isCompared }) => isCompared || offer.length === 0);
    return change([...offer, ...eachLineOnce(told)], breaks, { tool });
  });
  const handlers = (how.isNarrowed ? [] : rows("handlers")).flatMap((label) => {
    const [kind, name] = label.split(/ (.*)/s);
    const handler = { kind, name } as HandlerName;
    const [was, is] = [stored, now].map((each) => each.handlers?.[label]);
    if (!was || !is) return presence({ handler }, is !== undefined, how);
    const lines = isFull && is.verdict !== "broken" ? diffOf(was, is) : [];
    return change(lines, removed(lines), { handler });
  });
  const [was, is] = [stored, now].map(({ preparation }) => ({ preparation }));
  const lines = isFull ? diffOf(was, is) : [];
  return [...change(lines, removed(lines), {}), ...tools, ...handlers];
}

function presence(place: Pick<Change, "tool" | "handler">, isThere: boolean, how: Comparing): Change[] {
  return [{ ...place, what: isThere ? "new" : "gone", lines: [], isHarmless: isThere && how.allowsAdditions }];
}

/** Unless `isFull`, what other calls have stored or given may differ, so only like calls with requests are compared. */
function callChanges(
  was: ToolEntry,
  is: ToolEntry,
  { isFull, isAlike, isSameForm }: Record<"isFull" | "isAlike" | "isSameForm", boolean>,
): CallChange[] {
  const [before = {}, after = {}] = [was.calls, is.calls];
  return Object.keys(isObject(before) ? { ...before, ...after } : {}).flatMap((title): CallChange[] => {
    const [one, other] = [before[title], after[title]];
    if (!one || !other) return isFull ? [{ title, lines: [`${other ? "+" : "-"} a call`], breaks: [] }] : [];
    // A call that now has or reads a further argument may well do something else.
    const isSame = diffOf({ is: one.arguments }, { is: other.arguments }).every((line) => /^-|^\+ is: \{\}/.test(line));
    if (!isObject(one) || (!isFull && !(isSame && one.requests))) return [];
    const [first, second] = [one, other].map((call) =>
      isAlike && isSameForm ? { ...call, arguments: undefined } : sentIn(call, isAlike ? [] : [one, other]),
    );
    const args = leavesOf(one.arguments).flatMap((value) => (String(value).includes("probe-") ? String(value) : []));
    const lines = diffOf(first, second, args).map((line) => line.replace(/^(. )requests\.1\./, "$1request."));
    return [{ title, lines, isCompared: true, breaks: lines.filter((line) => isSame && /^(-|\+ verdict)/.test(line)) }];
  });
}

/** A line that only some calls have names the first of them. */
function eachLineOnce(calls: CallChange[]): string[] {
  const all = calls.flatMap(({ title, lines }) => lines.map((line) => ({ title, line })));
  return groupBy(all, ({ line }) => line).map((same) => {
    const [{ line, title }] = same;
    const isEverywhere = same.length === calls.length && !line.endsWith(" a call");
    return isEverywhere ? line : `${line}  (${title}${same.length > 1 ? `, and ${same.length - 1} more` : ""})`;
  });
}

/** What a call sent, if each of `alone` sent one request: on other answers, only such a one is sure to be the same. */
function sentIn({ requests }: CallEntry, alone: CallEntry[]): unknown {
  const isSure = alone.every((call) => Array.isArray(call.requests) && call.requests.length === 1);
  return isSure
    ? { requests: Array.isArray(requests) ? requests.map((each) => without(each, ["reads"])) : requests }
    : {};
}
