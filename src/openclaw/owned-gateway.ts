import { randomBytes } from "node:crypto";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Form } from "../evidence/forms.ts";
import type { PluginEvidence } from "../evidence/plugin.ts";
import { writeJson } from "../system/files.ts";
import { freePort } from "../system/http.ts";
import { builtFile } from "../system/package.ts";
import { type StartedProcess, startProcess } from "../system/processes.ts";
import type { JsonObject } from "../system/values.ts";
import { fillCompileCache } from "./compile-cache.ts";
import { gatewayConfig, type GatewaySetup, modelOf, revisionOf, type Wiring } from "./config.ts";
import { configFileIn, PRELOAD_FLAG, scratchEnvironment } from "./environment.ts";
import type { Gateway } from "./gateway.ts";
import type { InstalledHost } from "./install/host.ts";
import { PLUGIN_DIAGNOSTICS } from "./log.ts";
import { evidenceInGateway } from "./plugins/evidence.ts";
import { mirror } from "./plugins/mirror.ts";
import type { PluginSource } from "./plugins/source.ts";
import { type StagedPlugin, stagePlugin } from "./plugins/stage.ts";
import { writeForReload } from "./reload.ts";
import { PRELOAD_VARIABLE, type PreloadOptions, SKIP_CHANNELS, type TurnOrders } from "./tap/events.ts";
import { TapReader } from "./tap/reader.ts";
import { complaintsByPlugin, validateConfig } from "./validation.ts";

export interface GatewayPlan {
  host: InstalledHost;
  plugins: PluginSource[];
  setup: GatewaySetup;
  forms: Form[];
  /** The run's scratch folder, in which the gateway gets one of its own. */
  scratch: string;
  workspace: string;
  modelUrl: string;
  databaseUrl: string;
  /** Its model's and its database's. */
  ownHosts: string[];
  allowedHosts: string[];
  claims: PreloadOptions["claims"];
  /** Present where calls are made up, and so may be confined. */
  madeUpCalls?: { standIn: boolean };
  env: Record<string, string>;
  hostConfig: JsonObject;
}

/** Booting and each turn make much short-lived garbage, which a larger young generation collects less often. */
const YOUNG_HEAP = "--min-semi-space-size=64";
const ORDERS_FILE = "orders.json";
const WATCHED_CONFIG_FILE = "dispatch-probe.json";

/** A gateway process of the kit's own, with staged plugins and the tap. It has been started, and may not be ready yet. */
export class OwnedGateway implements Gateway {
  readonly token = randomBytes(24).toString("hex");
  readonly url: string;
  readonly host: Gateway["host"];
  readonly release: Gateway["release"];
  readonly tap: TapReader;
  readonly modelOf = modelOf;
  readonly process: StartedProcess;
  setup: GatewaySetup;
  revision = "";
  staged: StagedPlugin[];
  readonly #plan: GatewayPlan;
  readonly #folder: string;
  readonly #wiring: Omit<Wiring, "plugins">;

  static async start(plan: GatewayPlan): Promise<OwnedGateway> {
    return new OwnedGateway(plan, await freePort());
  }

  private constructor(plan: GatewayPlan, port: number) {
    const { host, scratch, workspace, modelUrl, databaseUrl, forms } = plan;
    const folder = mkdtempSync(join(scratch, "gateway-"));
    this.#plan = plan;
    this.#folder = folder;
    this.url = `http://127.0.0.1:${port}`;
    this.host = host.facts;
    this.release = host.release;
    this.setup = plan.setup;
    this.staged = plan.plugins.map((source) => this.stage(source));
    const recorder = { folder: mirror(builtFile("recorder"), join(folder, "recorder")), databaseUrl, workspace };
    this.#wiring = {
      version: host.facts.version,
      release: host.release,
      port,
      token: this.token,
      modelUrl,
      forms,
      workspace,
      hostConfig: plan.hostConfig,
      logFile: join(folder, "gateway.log"),
      recorder,
    };

    const eventsFile = join(folder, "tap.jsonl");
    this.tap = new TapReader(eventsFile);
    const preload: PreloadOptions = {
      eventsFile,
      kitPid: process.pid,
      socketFolder: scratch,
      mutantFolder: scratch,
      ownHosts: [...plan.ownHosts, `127.0.0.1:${port}`],
      allowedHosts: plan.allowedHosts,
      claims: plan.claims,
      keepsChannels: [plan, ...plan.plugins.map(({ madeUp }) => madeUp)].some((each) => each?.hostConfig.channels),
      standIn: plan.madeUpCalls?.standIn,
      ordersFile: plan.madeUpCalls && join(folder, ORDERS_FILE),
    };
    const env: Record<string, string> = {
      ...plan.env,
      ...scratchEnvironment(host, folder),
      OPENCLAW_CONFIG_PATH: this.#watchedConfig(),
      NODE_OPTIONS: PRELOAD_FLAG,
      [PRELOAD_VARIABLE]: JSON.stringify(preload),
    };
    if (preload.keepsChannels) delete env[SKIP_CHANNELS];
    this.#writeConfig();
    mkdirSync(workspace, { recursive: true });
    this.process = startProcess({
      name: `The ${host.facts.label} gateway`,
      file: host.node,
      args: [YOUNG_HEAP, host.script, "gateway"],
      cwd: workspace,
      env,
      notableOutput: PLUGIN_DIAGNOSTICS,
    });
  }

  /** A fresh copy of a plugin. It is loaded once it stands in `staged` and the config is written. */
  stage(source: PluginSource): StagedPlugin {
    return stagePlugin(source, this.#folder, this.release);
  }

  async write(setup: GatewaySetup): Promise<void> {
    this.setup = setup;
    if (this.release.reloadsPlugins && this.#currentRevision() !== this.revision)
      await writeForReload(this.process, () => this.#writeConfig());
    else this.#writeConfig();
  }

  /** Tells the tap how to treat the calls of the next turn. */
  order(orders: TurnOrders): void {
    writeJson(join(this.#folder, ORDERS_FILE), orders);
  }

  /** By plugin id; empty unless the gateway has exited over its config. */
  async configComplaints(): Promise<Map<string, string[]>> {
    if (!this.process.ending() || !this.log().some((line) => /invalid config|config (is )?invalid/i.test(line)))
      return new Map();
    return complaintsByPlugin(this.staged, (plugins) => {
      this.#writeConfig(plugins);
      return validateConfig(this.#plan.host, scratchEnvironment(this.#plan.host, this.#folder));
    });
  }

  plugins(): PluginEvidence[] {
    const log = this.log();
    return this.staged.map((staged) =>
      evidenceInGateway(staged, this.setup.pluginConfig[staged.source.id], this.tap, log),
    );
  }

  log(): string[] {
    const { output } = this.process;
    const recent = output.lines();
    return [...[...output.notable].filter((line) => !recent.includes(line)), ...recent];
  }

  assertRunning(): void {
    this.process.assertRunning();
  }

  async stop(): Promise<void> {
    await fillCompileCache(this.#plan.host, this.process);
    await this.process.stop();
  }

  /** For a gateway that has stopped. The tap's record goes too. */
  removeFiles(): void {
    rmSync(this.#folder, { recursive: true, force: true, maxRetries: 5 });
  }

  #currentRevision(): string {
    return revisionOf(
      this.setup,
      this.staged.map(({ instance }) => instance),
    );
  }

  /**
   * Some plugins save what their service told them straight into `~/.openclaw/openclaw.json`. The host would then
   * reload every plugin in mid-run for a made-up answer, so it watches another file, and the usual one is a copy.
   */
  #watchedConfig(): string {
    const usual = configFileIn(this.#folder);
    return this.#plan.madeUpCalls?.standIn ? join(dirname(usual), WATCHED_CONFIG_FILE) : usual;
  }

  #writeConfig(plugins = this.staged): void {
    this.revision = this.#currentRevision();
    const recorder = { ...this.#wiring.recorder, revision: this.revision };
    const config = gatewayConfig({ ...this.#wiring, recorder, plugins }, this.setup);
    for (const file of new Set([configFileIn(this.#folder), this.#watchedConfig()])) writeJson(file, config);
  }
}
