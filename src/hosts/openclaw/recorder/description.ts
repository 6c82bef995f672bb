import { isDeepStrictEqual } from "node:util";
import { isObject, type JsonObject } from "../../../system/values.ts";
import { agentsIn, type HostApi, type HostConfig } from "./host-api.ts";
import { type Description, type PluginSettings, PROTOCOL, RECORDER_ID } from "./protocol.ts";

/** What a run that did not write the gateway's config must know of it. No plugin's settings leave the gateway. */
export function describeGateway(api: HostApi): Description {
  const config = currentConfig(api);
  const { agents, models, plugins, tools } = config;
  const entries = Object.entries(plugins?.entries ?? {});
  return {
    protocol: PROTOCOL,
    version: api.runtime.version,
    workspace: api.pluginConfig?.workspace,
    revision: plugins?.entries?.[RECORDER_ID]?.config?.revision,
    agents: agentsIn(config),
    configuredPlugins: entries.filter(([, { config: own = {} }]) => Object.keys(own).length > 0).map(([id]) => id),
    toolSearch: isObject(tools?.toolSearch) ? tools.toolSearch.enabled !== false : tools?.toolSearch,
    models: Object.entries(models?.providers ?? {}).flatMap(([provider, { api: wire, models: listed = [] }]) =>
      listed.map(({ id }) => {
        const name = `${provider}/${id}`;
        return { name, id, api: wire, codeMode: agents?.defaults?.models?.[name]?.codeMode === true };
      }),
    ),
  };
}

/** The part of these plugins' settings that the gateway does not have. */
export function settingsLacking(api: HostApi, wanted: PluginSettings): PluginSettings {
  const entries = Object.entries(currentConfig(api).plugins?.entries ?? {});
  return difference(wanted, Object.fromEntries(entries.map(([id, { config }]) => [id, config]))) as PluginSettings;
}

function difference(wanted: JsonObject, present: JsonObject): JsonObject {
  const differing = Object.entries(wanted).flatMap(([key, value]) => {
    const found = present[key];
    if (!isObject(value) || !isObject(found)) return isDeepStrictEqual(value, found) ? [] : [[key, value]];
    const inner = difference(value, found);
    return Object.keys(inner).length > 0 ? [[key, inner]] : [];
  });
  return Object.fromEntries(differing) as JsonObject;
}

/** `api.config` is as of the plugin's last load, which only a change of its own settings renews. */
function currentConfig({ runtime, config }: HostApi): HostConfig {
  return runtime.config.current?.() ?? config;
}
