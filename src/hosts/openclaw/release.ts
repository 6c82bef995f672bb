import { realpathSync } from "node:fs";
import type { Environment } from "../../settings/environment.ts";
import type { Release } from "../host.ts";
import { formsOf } from "./forms.ts";
import { installRelease } from "./install/release.ts";
import { installServer, isMcpSource } from "./mcp/source.ts";
import type { OpenInstallation } from "./operator/index.ts";
import { refusalOf } from "./operator/refusal.ts";
import { type GatewayPlan, OwnedGateway } from "./owned-gateway.ts";
import { evidenceAtRest } from "./plugins/evidence.ts";
import { installPlugin } from "./plugins/install.ts";
import type { PluginSource } from "./plugins/source.ts";

export async function openRelease(wanted: string | undefined, environment: Environment): Promise<Release> {
  const installed = await installRelease(wanted, environment);
  return {
    facts: installed.facts,
    location: realpathSync(installed.script),
    forms: (choice) => formsOf(installed.facts.version, choice),
    installPlugin: async (plugin: PluginSource, run) =>
      isMcpSource(plugin)
        ? installServer(plugin, run)
        : installPlugin(plugin, installed, run.scratch, environment.DISPATCH_PROBE_CACHE),
    inspect: evidenceAtRest,
    refusalOf: ({ config }: OpenInstallation, run) => refusalOf(config, installed, run),
    start: (plan: GatewayPlan) => OwnedGateway.start(installed, plan),
  };
}
