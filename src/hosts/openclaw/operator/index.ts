import { join } from "node:path";
import type { Secrets } from "../../../evidence/secrets.ts";
import type { PluginConfig } from "../../../settings/schema.ts";
import { merge } from "../../../system/values.ts";
import type { Installation } from "../../installation.ts";
import { loadErrorIn, saysNoToolsRemain } from "../log.ts";
import { type InstalledConfig, readInstallation } from "./installation.ts";
import { withPlaceholders } from "./placeholders.ts";
import { rulesAgainst } from "./plugin-rules.ts";
import { scriptedAs } from "./providers.ts";
import { CONTROL_AGENT } from "./sections.ts";
import { reachIn, surveyPolicy } from "./survey.ts";
import { openPolicy } from "./trials.ts";

export type OpenInstallation = Installation & { config: InstalledConfig };

export function openInstallation(configFile: string, secrets: Secrets): OpenInstallation {
  const config = readInstallation(configFile, process.env, secrets);
  const { plugins, servers, pluginRules, agents, keys } = config;
  const models = Object.fromEntries(agents.flatMap(({ id, model }) => (model ? [[id, scriptedAs(model)]] : [])));
  const replaced = new Map<string, string[]>();
  return {
    ...config,
    config,
    replaced,
    plugins: [...plugins, ...servers],
    controlAgent: CONTROL_AGENT,
    listingForm: "openai/direct",
    saysNoToolsRemain,

    openSetup({ scratch, pluginConfig: own }) {
      const installed: PluginConfig = {};
      for (const { id, manifest } of plugins) {
        const given = pluginRules.entries[id]?.config;
        if (!given) continue;
        const safe = withPlaceholders(given, { manifest, keys, scratch: join(scratch, "placeholders") });
        installed[id] = safe.settings;
        replaced.set(id, safe.replaced);
      }
      const pluginConfig = merge(installed, own) as PluginConfig;
      const ids = [CONTROL_AGENT, ...agents.map(({ id }) => id)];
      const operator = { pluginRules, models, policy: openPolicy(config) };
      return { agents: Object.fromEntries(ids.map((id) => [id, {}])), pluginConfig, operator };
    },

    rulesAgainst({ id, registration, failure, log }) {
      const source = plugins.find((plugin) => plugin.id === id);
      return !source || registration || failure?.kind === "crashed" || loadErrorIn(log)
        ? []
        : rulesAgainst(source, pluginRules);
    },

    async survey(unrestricted, offersUnder) {
      const survey = await surveyPolicy(config, unrestricted, (policy, ids) =>
        offersUnder({ pluginRules, models, policy }, ids),
      );
      return { own: survey.own, reach: (agent, tool) => reachIn(survey, agent, tool) };
    },
  };
}
