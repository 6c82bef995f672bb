import type { PluginEvidence } from "../../evidence/plugin.ts";
import { quoted } from "../../system/values.ts";
import type { OwnedGateway } from "./owned-gateway.ts";
import { rejection } from "./plugins/evidence.ts";

export function crashedPlugins(gateway: OwnedGateway): PluginEvidence[] {
  const fatal = gateway.tap.fatal();
  const stuck = gateway.isStuckLoading(0) ? gateway.tap.loading() : undefined;
  const blocking = gateway.handlers.ledger.blocking();
  const instance = fatal?.work.instance ?? blocking?.instance ?? stuck?.instance;
  const id = gateway.staged.find((staged) => staged.instance === instance)?.source.id;
  const handler = fatal ? fatal.work.handler : blocking;
  const where = handler && `${handler.kind} ${quoted([handler.name])}`;
  const detail = fatal
    ? `${where ? `in its ${where}, ` : ""}${fatal.detail}`
    : `its ${where ?? stuck?.phase} blocks the main thread for good.`;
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
