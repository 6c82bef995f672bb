import { isObject, mapValues, merge } from "../../../system/values.ts";
import { patchBetween } from "../attached/patches.ts";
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
  const present = mapValues(currentConfig(api).plugins?.entries ?? {}, ({ config }) => config);
  return patchBetween(present, merge(present, wanted)) as PluginSettings;
}

/** `api.config` is as of the plugin's last load, which only a change of its own settings renews. */
function currentConfig({ runtime, config }: HostApi): HostConfig {
  return runtime.config.current?.() ?? config;
}
