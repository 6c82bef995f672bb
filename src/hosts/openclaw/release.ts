import type { Environment } from "../../settings/environment.ts";
import type { Release } from "../host.ts";
import { formsOf } from "./forms.ts";
import { installRelease } from "./install/release.ts";
import { type GatewayPlan, OwnedGateway } from "./owned-gateway.ts";
import { evidenceAtRest } from "./plugins/evidence.ts";
import { installPlugin } from "./plugins/install.ts";
import type { PluginSource } from "./plugins/source.ts";

export async function openRelease(wanted: string | undefined, environment: Environment): Promise<Release> {
  const installed = await installRelease(wanted, environment);
  return {
    facts: installed.facts,
    forms: (choice) => formsOf(installed.facts.version, choice),
    installPlugin: (plugin: PluginSource, scratch) => installPlugin(plugin, installed, scratch),
    inspect: evidenceAtRest,
    start: (plan: GatewayPlan) => OwnedGateway.start(installed, plan),
  };
}
