import JSON5 from "json5";
import { type JsonObject, merge } from "../../../system/values.ts";
import type { PluginSource } from "./source.ts";

/** The plugin as it would be with these names missing from `contracts.tools`. Only a staged copy gets the change. */
export function withoutDeclarations(source: PluginSource, names: string[]): PluginSource {
  const { manifest } = source;
  if (!manifest) return source;
  const contracts = { tools: manifest.contracts?.tools?.filter((name) => !names.includes(name)) ?? [] };
  const text = JSON.stringify(merge(JSON5.parse<JsonObject>(manifest.text), { contracts }), null, 2);
  return { ...source, manifest: { ...manifest, contracts, text } };
}

export function withoutRegistrations(source: PluginSource, names: string[]): PluginSource {
  return { ...source, withheldTools: names };
}
