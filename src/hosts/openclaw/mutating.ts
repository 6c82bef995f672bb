import JSON5 from "json5";
import { type JsonObject, merge } from "../../system/values.ts";
import { underOrder } from "../../tap/node/mutant-switch.ts";
import type { Plugin } from "../host.ts";
import type { Mutating } from "../session.ts";
import type { OwnedGateway } from "./owned-gateway.ts";
import type { PluginSource } from "./plugins/source.ts";
import type { StagedPlugin } from "./plugins/stage.ts";

export function mutating(gateway: OwnedGateway): Mutating {
  const copyOf = (source: PluginSource): StagedPlugin | undefined =>
    gateway.staged.find((staged) => fingerprint(staged.source) === fingerprint(source));
  const load = (plugins: Plugin[]): Promise<void> => {
    gateway.staged = (plugins as PluginSource[])
      .filter(({ server }) => !server)
      .map((source) => copyOf(source) ?? gateway.stage(source));
    return gateway.write(gateway.setup);
  };
  return {
    apply: (source: PluginSource, { undeclared, unregistered }) => ({
      ...withoutDeclarations(source, undeclared),
      withheldTools: unregistered,
    }),
    holds: (plugins: PluginSource[]) => plugins.every((source) => source.server ?? copyOf(source)),
    load: gateway.traits.reloadsPlugins ? load : undefined,
    during: (order, turn) => underOrder(gateway.run.scratch, order, turn),
  };
}

function withoutDeclarations(source: PluginSource, names: string[]): PluginSource {
  const { manifest } = source;
  if (!manifest || names.length === 0) return source;
  const contracts = { tools: manifest.contracts?.tools?.filter((name) => !names.includes(name)) ?? [] };
  const text = JSON.stringify(merge(JSON5.parse<JsonObject>(manifest.text), { contracts }), null, 2);
  return { ...source, declaredTools: contracts.tools, manifest: { ...manifest, contracts, text } };
}

function fingerprint({ id, manifest, withheldTools = [] }: PluginSource): string {
  return JSON.stringify([id, manifest?.text, withheldTools]);
}
