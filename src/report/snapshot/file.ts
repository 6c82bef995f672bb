import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { isError } from "../../rules/finding.ts";
import { messageOf, UsageError } from "../../system/errors.ts";
import { readText, writeWhole } from "../../system/files.ts";
import { attempt, isObject, type JsonObject, mapValues } from "../../system/values.ts";
import { findingsOf } from "../lookup.ts";
import type { PluginReport, RunReport } from "../schema.ts";
import { byName, entryOf, type PluginEntry, type ToolEntry } from "./entries.ts";
import { packed, unpacked } from "./like.ts";
import { common, VARIES } from "./lines.ts";

export const SNAPSHOT_FILE = "dispatch-probe.snapshot.json";
const VERSION = 1;
const LONGEST_LINE = 110;

/** By plugin id. */
export type Snapshot = Record<string, PluginEntry>;

const rows = z.record(z.string(), z.looseObject({}));
const fileSchema = z.object({
  snapshotVersion: z.literal(VERSION),
  plugins: z.record(
    z.string(),
    z.looseObject({
      madeWith: z.string(),
      openapi: z.string().array().optional(),
      tools: rows,
      handlers: rows.optional(),
    }),
  ),
});

/** With `isReplaced`, a file that is no JSON counts as empty: writing it anew is how a merge conflict in it is solved. */
export function readSnapshot(root: string, isReplaced = false): Snapshot | undefined {
  const file = join(root, SNAPSHOT_FILE);
  if (!existsSync(file)) return undefined;
  const text = readText(file);
  try {
    const content: unknown = JSON.parse(text);
    const version = isObject(content) ? content.snapshotVersion : undefined;
    if (Number(version) > VERSION)
      throw new UsageError(
        `${file} has snapshotVersion ${String(version)}, which needs a later release of dispatch-probe.`,
      );
    fileSchema.parse(content);
    return withCalls((content as { plugins: Snapshot }).plugins, unpacked);
  } catch (error) {
    if (error instanceof UsageError) throw error;
    if (isReplaced) return {};
    const fault = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
    const cause = text.includes("\0") ? "it is not saved as UTF-8" : fault;
    throw new UsageError(
      `${file} cannot be read: ${/^<{7} /m.test(text) ? "it has a merge conflict" : cause}. Write it anew with  check --update-snapshot`,
    );
  }
}

/** Finds the lines on which a plugin's tools and handlers stand in the file. */
export function linesInSnapshot(root: string, plugin: string): (row?: string) => number {
  const lines = attempt(() => readText(join(root, SNAPSHOT_FILE)).split("\n")) ?? [];
  // A parameter may have the same name, and stands further in.
  const lineOf = (name: string, from: number): number => {
    const indents = lines.map((line, index) =>
      index >= from && line.trimStart().startsWith(`${JSON.stringify(name)}:`) ? line.indexOf('"') : Infinity,
    );
    return Math.max(from, indents.indexOf(indents.reduce((a, b) => Math.min(a, b), Infinity)));
  };
  const start = lineOf(plugin, 0);
  return (row = plugin) => lineOf(row, start) + 1;
}

/** A plugin that does not run says nothing of what it should be like. */
export function isDown(plugin: PluginReport): boolean {
  return findingsOf(plugin).some(isError) && plugin.tools.every(({ verdict }) => verdict === "broken");
}

/**
 * From two runs of the same code. With `isWhole`, a plugin that they lack leaves the file. Gives the plugins
 * and tools whose calls the two runs did not settle.
 */
export function writeSnapshot(
  root: string,
  earlier: Snapshot,
  twice: RunReport[][],
  isWhole: boolean,
  openapi?: string[],
): string[] {
  const [first = new Map(), second = new Map()] = twice.map(
    (runs) =>
      new Map(
        runs
          .toReversed()
          .flatMap((run) =>
            run.plugins.map((each) => [each.id, isDown(each) ? undefined : entryOf(each, run, root, openapi)]),
          ),
      ),
  );
  const kept = Object.entries(earlier).filter(([id]) => (first.has(id) ? !first.get(id) : !isWhole));
  const fresh = [...first].flatMap(([id, entry]) =>
    entry ? [[id, settled(entry, second.get(id) ?? entry)] as const] : [],
  );
  writeWhole(
    join(root, SNAPSHOT_FILE),
    `${printed({ snapshotVersion: VERSION, plugins: withCalls(byName([...kept, ...fresh]), packed) })}\n`,
  );
  const isOpen = ({ calls }: ToolEntry): boolean =>
    [calls, ...Object.values(calls ?? {}).flatMap((call) => [call, call.requests])].some(
      (part: unknown) => part === VARIES,
    );
  return fresh.flatMap(([id, { tools }]) =>
    second.get(id) ? Object.keys(tools).filter((name) => isOpen(tools[name] ?? {})) : id,
  );
}

function withCalls(snapshot: Snapshot, change: (calls: JsonObject) => JsonObject): Snapshot {
  return mapValues(snapshot, (plugin) => ({
    ...plugin,
    tools: mapValues(plugin.tools, (tool) =>
      isObject(tool.calls) ? ({ ...tool, calls: change(tool.calls) } as ToolEntry) : tool,
    ),
  }));
}

/** Row by row, so that one which differs as a whole costs no other its entry. */
function settled(one: PluginEntry, other: PluginEntry): PluginEntry {
  const row = (value: object, theirs: object = value): object =>
    mapValues({ ...value }, (part, key) => common(part, Reflect.get(theirs, key) ?? part));
  return {
    ...one,
    preparation: common(one.preparation, other.preparation ?? one.preparation) as PluginEntry["preparation"],
    tools: mapValues(one.tools, (tool, name) => row(tool, other.tools[name])),
    handlers: one.handlers && mapValues(one.handlers, (handler, name) => ({ ...row(handler, other.handlers?.[name]) })),
  };
}

/** What fits a line stands on one, but no two tools share a line, so that git can merge their changes. */
function printed(value: unknown, indent = "", key = ""): string {
  if (typeof value !== "object" || value === null) return `${key}${JSON.stringify(value)}`;
  const [open, close] = Array.isArray(value) ? ["[", "]"] : ["{", "}"];
  const parts = Object.entries(value)
    .filter(([, inner]) => inner !== undefined)
    .map(([name, inner]) => printed(inner, `${indent}  `, open === "[" ? "" : `${JSON.stringify(name)}: `));
  const line = `${key}${open}${open === "{" && parts.length > 0 ? ` ${parts.join(", ")} ` : parts.join(", ")}${close}`;
  const fits = indent.length > 8 && indent.length + line.length <= LONGEST_LINE && !line.includes("\n");
  if (fits || parts.length === 0) return line;
  // Short values fill their lines.
  const lines = parts.reduce<string[]>((done, part) => {
    const joined = `${done.at(-1)}, ${part}`;
    const isShort =
      indent.length > 10 && done.length > 0 && indent.length + joined.length < LONGEST_LINE && !joined.includes("\n");
    return isShort ? done.with(-1, joined) : [...done, part];
  }, []);
  return `${key}${open}\n${lines.map((each) => `${indent}  ${each}`).join(",\n")}\n${indent}${close}`;
}
