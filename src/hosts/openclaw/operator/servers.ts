import { resolve } from "node:path";
import { isSecretSetting, redactText } from "../../../evidence/secrets.ts";
import { type JsonObject, isObject, mapValues } from "../../../system/values.ts";
import { besideOthers } from "../../distinct.ts";
import { asOpenClawMeansThem, type McpSource, mcpSources, serversOf, serversOfBundle } from "../mcp/source.ts";
import type { PluginSource } from "../plugins/source.ts";
import { lookalike } from "./placeholders.ts";

interface Found {
  /** `mcp.servers`, as written. */
  written: JsonObject;
  /** The config's folder. */
  folder: string;
  /** The plugins and bundles that the config leaves switched on. */
  plugins: PluginSource[];
  bundles: string[];
  /** The ids that are taken. */
  others: PluginSource[];
  secrets: string[];
}

/** The servers that an installation would start. An entry of its own replaces a plugin's, or switches that off. */
export function installedServers({ written, folder, plugins, bundles, others, secrets }: Found): McpSource[] {
  const entries = mapValues(asOpenClawMeansThem(written), (entry) => ({
    ...entry,
    cwd: resolve(folder, entry.cwd ?? "."),
  }));
  const brought = [...plugins.flatMap(serversOf), ...bundles.flatMap(serversOfBundle)].filter(
    ({ server: { name } }) => !isObject(written[name]),
  );
  const own = mcpSources(entries, { isImplied: true }).map((source) => withoutSecrets(source, secrets));
  return besideOthers([...own, ...brought], others);
}

/** A server that is not written for Node has no guard, and must not reach a real service with a real key. */
function withoutSecrets(source: McpSource, secrets: string[]): McpSource {
  const { server } = source;
  const isSecret = (name: string, value: string): boolean =>
    isSecretSetting(name) || redactText(value, secrets) !== value;
  const hasPlaceholders = Object.entries(server.entry.env).some(([name, value]) => isSecret(name, value));
  const env = mapValues(server.entry.env, (value, name) => (isSecret(name, value) ? lookalike(value) : value));
  return { ...source, server: { ...server, hasPlaceholders, entry: { ...server.entry, env } } };
}
