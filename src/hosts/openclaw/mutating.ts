import JSON5 from "json5";
import type { LoadMutants } from "../../evidence/mutant.ts";
import { type JsonObject, merge } from "../../system/values.ts";
import type { PluginSource } from "./plugins/source.ts";

export function withMutants(original: PluginSource, { undeclared, unregistered }: LoadMutants): PluginSource {
  const source = unregistered.length > 0 ? { ...original, withheldTools: unregistered } : original;
  const { manifest } = source;
  if (!manifest || undeclared.length === 0) return source;
  const contracts = { tools: manifest.contracts?.tools?.filter((name) => !undeclared.includes(name)) ?? [] };
  const text = JSON.stringify(merge(JSON5.parse<JsonObject>(manifest.text), { contracts }), null, 2);
  return { ...source, declaredTools: contracts.tools, manifest: { ...manifest, contracts, text } };
}
