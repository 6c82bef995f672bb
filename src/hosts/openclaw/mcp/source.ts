import { existsSync, mkdtempSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { z } from "zod";
import { type ServerEntries, type ServerEntry, serverEntry } from "../../../settings/mcp.ts";
import { readText } from "../../../system/files.ts";
import { isObject, type JsonObject, jsonIn, mapValues } from "../../../system/values.ts";
import { installServer, serverPlugins } from "../../servers/source.ts";
import type { RunContext } from "../../session.ts";
import { mirror } from "../plugins/mirror.ts";
import type { PluginSource } from "../plugins/source.ts";
import type { ServerSource } from "../../../mcp/install.ts";

const REQUEST_LIMIT_MS = 60_000;

const limit = z.number().positive().optional().catch(undefined);
const patterns = z
  .array(z.unknown())
  .transform((list) => list.filter((each): each is string => typeof each === "string" && each.trim() !== ""))
  .refine(({ length }) => length > 0)
  .optional()
  .catch(undefined);
const filter = z.object({ include: patterns, exclude: patterns }).refine(({ include, exclude }) => include ?? exclude);
const limits = z.object({
  connectionTimeoutMs: limit,
  requestTimeoutMs: limit,
  toolFilter: filter.optional().catch(undefined),
});

export type McpSource = PluginSource & { server: ServerSource };

export function isMcpSource(source: PluginSource): source is McpSource {
  return source.server !== undefined;
}

export function mcpSources(entries: ServerEntries, more: Partial<ServerSource> = {}): McpSource[] {
  return serverPlugins(entries, more).map((plugin) => ({
    ...plugin,
    manifest: undefined,
    packageJson: undefined,
    entries: [],
  }));
}

/** The servers in a plugin's manifest. An entry with neither a command nor a URL is one that the host skips too. */
export function serversOf({ folder, manifest }: PluginSource): McpSource[] {
  return mcpSources(asOpenClawMeansThem(manifest?.mcpServers ?? {}), { broughtBy: folder, isImplied: true });
}

/** A Claude bundle has no code for the gateway, and may bring servers all the same. */
export function serversOfBundle(folder: string): McpSource[] {
  const file = join(folder, ".mcp.json");
  const listed = existsSync(file) ? jsonIn(readText(file)) : undefined;
  const entries = isObject(listed) ? ([listed.mcpServers, listed.servers].find(isObject) ?? listed) : {};
  return mcpSources(asOpenClawMeansThem(entries), { broughtBy: folder, isImplied: true });
}

/** To OpenClaw a URL with no transport is the older SSE. */
export function asOpenClawMeansThem(written: JsonObject): ServerEntries {
  const entries = Object.entries(written).flatMap(([name, given]) => {
    const entry = serverEntry.safeParse(given).data;
    if (!entry) return [];
    const { workingDirectory, ...rest } = entry;
    const transport = entry.transport ?? (entry.type === "http" ? "streamable-http" : entry.type);
    // Any `timeout` lifts the short limit on tools/list.
    const requestTimeoutMs = entry.requestTimeoutMs ?? (limit.parse(entry.timeout) && REQUEST_LIMIT_MS);
    const cwd = entry.cwd ?? (workingDirectory as string | undefined);
    return [[name, { ...rest, transport, requestTimeoutMs, cwd }] as const];
  });
  return Object.fromEntries(entries);
}

/** Only as far as the entry is valid. The host would refuse to boot over some keys and values that a client's file may have. */
export function limitsOf(entry: ServerEntry): z.output<typeof limits> {
  return limits.parse(entry);
}

export function installSource(source: McpSource, run: RunContext): Promise<McpSource> {
  const { entry, broughtBy } = source.server;
  return installServer(source, run, () => (broughtBy ? inCopyOfPlugin(entry, broughtBy, run.scratch) : entry));
}

/** The entry of a plugin's server, with its paths in a scratch copy of that plugin. */
export function inCopyOfPlugin(entry: ServerEntry, folder: string, scratch: string): ServerEntry {
  if (!entry.command) return entry;
  const root = mirror(folder, mkdtempSync(join(scratch, "plugin-")));
  const expanded = (text: string): string => text.replaceAll("${CLAUDE_PLUGIN_ROOT}", root);
  const placed = (text: string): string => (/^\.\.?(\/|$)/.test(text) ? resolve(root, text) : expanded(text));
  const cwd = expanded(entry.cwd ?? ".");
  return {
    ...entry,
    command: placed(entry.command),
    args: entry.args.map(placed),
    env: mapValues(entry.env, expanded),
    cwd: isAbsolute(cwd) ? cwd : resolve(root, cwd),
  };
}
