import type { PluginEvidence } from "../../evidence/plugin.ts";
import type { OwnedGateway } from "./owned-gateway.ts";
import { rejection } from "./plugins/evidence.ts";
import { headlineOf } from "../../system/errors.ts";
import { shorten } from "../../system/values.ts";
import { isStuckLoading } from "../../engine/supervise.ts";

/** The plugin whose code ended the gateway, or holds its main thread, as the tap saw it. */
export function blamedByTap(gateway: OwnedGateway): PluginEvidence[] {
  const fatal = gateway.tap.fatal();
  const stuck = isStuckLoading(gateway, 0) ? gateway.tap.loading() : undefined;
  const instance = fatal?.work.instance ?? stuck?.instance;
  const id = gateway.staged.find((staged) => staged.instance === instance)?.source.id;
  const detail = fatal?.detail ?? `its ${stuck?.phase} blocks the main thread for good.`;
  return gateway
    .plugins()
    .filter((plugin) => plugin.id === id)
    .map((plugin) => ({ ...plugin, failure: { kind: "crashed", detail } }));
}

/** The plugins over which the gateway refused its config. */
export async function rejectedBy(gateway: OwnedGateway): Promise<PluginEvidence[]> {
  const complaints = await gateway.configComplaints();
  return gateway.plugins().flatMap((plugin) => {
    const own = complaints.get(plugin.id);
    return own ? { ...plugin, failure: rejection(own.join("; "), plugin) } : [];
  });
}

/** A gateway's problem as it is held against one plugin: of the log, only an error that names that plugin. */
export function detailFor({ log }: PluginEvidence, problem: string): string {
  const logged = log.findLast((line) => /error|failed/i.test(line));
  return `${shorten(headlineOf(problem), 600)}${logged ? ` The log says: ${shorten(logged, 300)}` : ""}`;
}
