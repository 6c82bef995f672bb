import { dirname, join } from "node:path";
import { digestOf } from "../../system/digest.ts";
import { writeJson } from "../../system/files.ts";
import { builtFile } from "../../system/package.ts";
import type { StartedProcess } from "../../system/processes.ts";
import type { JsonObject } from "../../system/values.ts";
import type { SessionPlan } from "../session.ts";
import type { GatewayAddress } from "./client.ts";
import { gatewayConfig, type GatewaySetup, type Wiring } from "./config.ts";
import { configFileIn } from "./environment.ts";
import { gatewaySurface } from "./forms.ts";
import type { InstalledRelease } from "./install/release.ts";
import { tapFilesIn } from "./launch.ts";
import { ownLocks } from "./locks.ts";
import { mirror } from "./plugins/mirror.ts";
import type { PluginSource } from "./plugins/source.ts";
import { type StagedPlugin, stagePlugin } from "./plugins/stage.ts";
import { writeForReload } from "./reload.ts";

export interface GatewayPlan extends SessionPlan {
  plugins: PluginSource[];
  setup: Omit<GatewaySetup, "surface">;
}

/** What a gateway of the kit's own loads: the staged copies of the plugins, and the config that names them. */
export class Deployment {
  readonly folder: string;
  /**
   * Some plugins save what their service told them straight into `~/.openclaw/openclaw.json`. The host would then
   * reload every plugin in mid-run for a made-up answer, so it watches another file, and the usual one is a copy.
   */
  readonly watchedConfig: string;
  readonly wiring: Omit<Wiring, "plugins">;
  setup: GatewaySetup;
  staged: StagedPlugin[];
  /** Of the config as last written. */
  revision = "";
  readonly #servers: JsonObject;

  /** `servers` has the entries that lead to the proxies of MCP servers. */
  constructor({ facts, traits }: InstalledRelease, plan: GatewayPlan, address: GatewayAddress, servers: JsonObject) {
    const { folder, forms, run } = plan;
    const { workspace, modelUrl, settings } = run;
    const usual = configFileIn(folder);
    this.folder = folder;
    this.watchedConfig = plan.madeUpCalls?.standIn ? join(dirname(usual), "dispatch-probe.json") : usual;
    this.setup = { ...plan.setup, surface: gatewaySurface(traits, forms[0]) };
    this.staged = plan.plugins.filter(({ server }) => !server).map((source) => stagePlugin(source, folder, traits));
    writeJson(tapFilesIn(folder).wrappers, Object.assign({}, ...this.staged.map(({ wrappers }) => wrappers)));
    this.#servers = servers;
    this.wiring = {
      version: facts.version,
      traits,
      port: Number(new URL(address.url).port),
      token: address.token,
      modelUrl,
      forms,
      workspace,
      hostConfig: settings.hostConfig,
      logFile: join(folder, "gateway.log"),
      recorder: {
        folder: mirror(builtFile("recorder-without-pg"), join(folder, "recorder")),
        isOwned: true,
        workspace,
      },
    };
    this.write();
  }

  /** Nothing for an earlier copy. */
  sourceOf(instance: string | undefined): PluginSource | undefined {
    return this.staged.find((copy) => copy.instance === instance)?.source;
  }

  /** Writes the config for a gateway that runs. */
  async applyTo(gateway: StartedProcess): Promise<void> {
    if (this.wiring.traits.reloadsPlugins && this.#currentRevision() !== this.revision)
      await writeForReload(gateway, () => this.write());
    else this.write();
  }

  write(plugins = this.staged): void {
    this.revision = this.#currentRevision();
    const recorder = { ...this.wiring.recorder, revision: this.revision };
    // A server that a plugin brings runs behind a proxy or not at all.
    const brought = plugins.flatMap(({ source }) => Object.keys(source.manifest?.mcpServers ?? {}));
    const servers = { ...Object.fromEntries(brought.map((name) => [name, { enabled: false }])), ...this.#servers };
    const mcp = Object.keys(servers).length > 0 ? { mcp: { servers } } : undefined;
    const config = gatewayConfig({ ...this.wiring, recorder, plugins, mcp }, this.setup);
    ownLocks(join(this.folder, "home"), Object.keys(this.setup.agents));
    for (const file of new Set([configFileIn(this.folder), this.watchedConfig])) writeJson(file, config);
  }

  #currentRevision(): string {
    const { agents, pluginConfig } = this.setup;
    // A new revision reloads the recorder, so a mere switch of surface, which the model can see for itself, makes none.
    return digestOf([agents, pluginConfig, this.staged.map(({ instance }) => instance)]).slice(0, 12);
  }
}
