import { gatewayConfig, type Wiring } from "../src/hosts/openclaw/config.ts";
import { formsOnOffer } from "../src/hosts/openclaw/forms.ts";
import type { InstalledRelease } from "../src/hosts/openclaw/install/release.ts";
import type { PluginSource } from "../src/hosts/openclaw/plugins/source.ts";
import type { Settings } from "../src/settings/load.ts";
import { type JsonObject, mapValues, merge } from "../src/system/values.ts";
import { addressInStack } from "./layout.ts";

const WORKSPACE = "/home/node/workspace";

/** The config of the gateway's container: the settings' agents and integrations, with secrets as `${VARIABLES}`. */
export function containerConfig(host: InstalledRelease, settings: Settings, plugins: PluginSource[]): JsonObject {
  const wiring: Wiring = {
    version: host.facts.version,
    traits: host.traits,
    port: 18_789,
    token: "${OPENCLAW_GATEWAY_TOKEN}",
    modelUrl: addressInStack("model"),
    forms: [...formsOnOffer(host.facts.version).forms],
    workspace: WORKSPACE,
    hostConfig: {},
    logFile: "/home/node/gateway.log",
    recorder: { folder: "", workspace: WORKSPACE },
    plugins: plugins.map((source) => ({ source, folder: "" })),
  };
  const services = mapValues(settings.services, (_service, name) => ({ url: addressInStack(name) }));
  const config = gatewayConfig(wiring, {
    agents: settings.agents,
    pluginConfig: settings.pluginConfig({ services, workspace: WORKSPACE }),
    surface: host.traits.surfaces[0],
  });
  const { allow } = config.plugins as { allow: string[] };
  return merge(config, {
    gateway: { bind: "lan" },
    // The plugins are installed, and a run changes the config through the host's own API.
    plugins: { load: undefined, allow: [...allow, "admin-http-rpc"], entries: { "admin-http-rpc": { enabled: true } } },
  });
}
