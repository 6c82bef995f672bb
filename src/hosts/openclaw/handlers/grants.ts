import { isObject, type JsonObject } from "../../../system/values.ts";
import type { GatewaySetup } from "../config.ts";
import type { PluginSource } from "../plugins/source.ts";

const IMPORTING_CONTRACT = /^(tools|trustedToolPolicies|\w+Providers)$/;

/** The `hooks` of a plugin's entry, as the user or the operator gave them. */
export function hookPolicyOf(id: string, hostConfig: JsonObject, { operator }: GatewaySetup): JsonObject {
  const own = ["plugins", "entries", id, "hooks"].reduce<unknown>(
    (at, key) => (isObject(at) ? at[key] : undefined),
    hostConfig,
  );
  return { ...(isObject(own) ? own : {}), ...operator?.pluginRules.entries[id]?.hooks };
}

/**
 * Whether nothing would make a gateway import the plugin. A channel, a provider, a memory and the like are imported once the config
 * uses them, so a manifest with any of those is given the benefit of the doubt.
 */
export function asksForNoImport({ manifest }: PluginSource, hookPolicy: JsonObject): boolean {
  if (!manifest) return false;
  const { activation, contracts = {}, kind = [], channels = [], providers = [], cliBackends = [] } = manifest;
  const { onStartup, onCapabilities, onConfigPaths = [], onAgentHarnesses = [] } = activation ?? {};
  const slots = kind.filter((each) => each === "memory" || each === "context-engine");
  const reasons = [
    slots,
    channels,
    providers,
    cliBackends,
    onConfigPaths,
    onAgentHarnesses,
    ...Object.entries(contracts).flatMap(([key, list]) => (IMPORTING_CONTRACT.test(key) ? [list] : [])),
  ];
  return (
    onStartup !== true &&
    !onCapabilities?.includes("hook") &&
    !reasons.some((list) => Array.isArray(list) && list.length > 0) &&
    !Object.values(hookPolicy).some(Boolean)
  );
}
