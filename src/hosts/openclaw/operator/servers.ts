import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isSecretSetting } from "../../../evidence/secret-names.ts";
import { type ServerEntry, targetIn } from "../../../settings/mcp.ts";
import { type JsonObject, isObject, mapValues } from "../../../system/values.ts";
import { asOpenClawMeansThem, type McpSource, mcpSources } from "../mcp/source.ts";
import { pathInConfig } from "./discovery.ts";
import { lookalike, withoutKeys } from "./placeholders.ts";

/** The servers that an installation would start. An entry of its own replaces a plugin's, or switches that off. */
export function installedServers(
  written: JsonObject,
  folder: string,
  brought: McpSource[],
  keys: string[],
): McpSource[] {
  const entries = mapValues(asOpenClawMeansThem(written), (entry) => placed(entry, folder));
  const others = brought.filter(({ server: { name } }) => !isObject(written[name]));
  return [...mcpSources(entries, { isImplied: true }), ...others].map((source) => withoutSecrets(source, keys));
}

/** The entries of `mcp.servers` that are switched on, and from which no server can be started. */
export function unusableServers(written: JsonObject): string[] {
  const usable = asOpenClawMeansThem(written);
  return Object.entries(written)
    .filter(([name, entry]) => !(name in usable) && !(isObject(entry) && entry.enabled === false))
    .map(([name]) => name);
}

/** With no `cwd` it runs in its scratch home, so that a log or cache in its working folder does not land in the operator's. */
function placed(entry: ServerEntry, folder: string): ServerEntry {
  if (entry.cwd !== undefined) return { ...entry, cwd: pathInConfig(folder, entry.cwd) };
  const absolute = (word: string): string =>
    /^[^/].*[./]|^\./.test(word) && existsSync(resolve(folder, word)) ? resolve(folder, word) : word;
  return { ...entry, command: entry.command && absolute(entry.command), args: entry.args.map(absolute) };
}

/** A server gets made-up arguments, which must not reach a real service with a real key. */
function withoutSecrets(source: McpSource, keys: string[]): McpSource {
  const { server } = source;
  const { entry } = server;
  const safe = (value: string, name: string): string =>
    isSecretSetting(name) ? lookalike(value) : withoutKeys(value, keys);
  // With another name, another package would be installed.
  const target = targetIn([entry.command ?? "", ...entry.args]);
  const env = mapValues(entry.env, safe);
  const args = entry.args.map((word, index) => {
    const [, flag = "", name = "", value = ""] = /^(--?([\w-]+)=)(.*)$/s.exec(word) ?? [];
    if (flag) return flag + safe(value, name);
    return word.startsWith("-") || (word === target && !word.includes("://"))
      ? word
      : safe(word, /^--?([\w-]+)$/.exec(entry.args[index - 1] ?? "")?.[1] ?? "");
  });
  const hasPlaceholders = !isDeepStrictEqual([env, args], [entry.env, entry.args]);
  return { ...source, server: { ...server, hasPlaceholders, entry: { ...entry, env, args } } };
}
