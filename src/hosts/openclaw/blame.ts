import type { PluginEvidence } from "../../evidence/plugin.ts";
import type { OwnedGateway } from "./owned-gateway.ts";
import { rejection } from "./plugins/evidence.ts";

export function crashedPlugins(gateway: OwnedGateway): PluginEvidence[] {
  const fatal = gateway.tap.fatal();
  const stuck = gateway.isStuckLoading(0) ? gateway.tap.loading() : undefined;
  const instance = fatal?.work.instance ?? stuck?.instance;
  const id = gateway.staged.find((staged) => staged.instance === instance)?.source.id;
  const detail = fatal?.detail ?? `its ${stuck?.phase} blocks the main thread for good.`;
  return gateway
    .plugins()
    .filter((plugin) => plugin.id === id)
    .map((plugin) => ({ ...plugin, failure: { kind: "crashed", detail } }));
}

/** `complaints` is what the host has against each plugin, by id. */
export function rejectedPlugins(plugins: PluginEvidence[], complaints: Map<string, string[]>): PluginEvidence[] {
  return plugins.flatMap((plugin) => {
    const own = complaints.get(plugin.id);
    return own ? { ...plugin, failure: rejection(own.join("; "), plugin) } : [];
  });
}
