import { join } from "node:path";
import type { Installation } from "../../hosts/openclaw/operator/installation.ts";
import { CONTROL_AGENT } from "../../hosts/openclaw/operator/sections.ts";
import { withPlaceholders } from "../../hosts/openclaw/operator/placeholders.ts";
import { openPolicy } from "../../hosts/openclaw/operator/trials.ts";
import type { PluginConfig } from "../../settings/schema.ts";
import { addSecrets } from "../../engine/resources.ts";
import { merge } from "../../system/values.ts";
import type { BootPlan } from "../../engine/boot.ts";

export interface OperatorPlan extends BootPlan {
  installation: Installation;
  /** The settings that got a stand-in, by plugin. */
  replaced: Map<string, string[]>;
}

/** Boots with the installation's plugins and agents, and with no tool policy yet. The kit's own pluginConfig wins. */
export function operatorPlan(plan: BootPlan, installation: Installation): OperatorPlan {
  const { resources } = plan;
  const { plugins, pluginRules, agents, secrets } = installation;
  const settings: PluginConfig = {};
  const replaced = new Map<string, string[]>();
  for (const { id, manifest } of plugins) {
    const given = pluginRules.entries[id]?.config;
    if (!given) continue;
    const placeholders = withPlaceholders(given, { manifest, secrets, scratch: join(resources.scratch, "stand-ins") });
    settings[id] = placeholders.settings;
    replaced.set(id, placeholders.replaced);
  }
  addSecrets(resources, secrets);
  const setup = {
    agents: Object.fromEntries([CONTROL_AGENT, ...agents.map(({ id }) => id)].map((id) => [id, {}])),
    pluginConfig: merge(settings, resources.pluginConfig) as PluginConfig,
    operator: { pluginRules, policy: openPolicy(installation) },
  };
  return { ...plan, setup, installation, replaced };
}
