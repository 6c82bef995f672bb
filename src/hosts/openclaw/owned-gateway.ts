import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { coverageOf } from "../../confinement/readable.ts";
import type { SentRequest } from "../../evidence/call.ts";
import type { Form } from "../../evidence/forms.ts";
import type { PluginEvidence } from "../../evidence/plugin.ts";
import { KitError } from "../../system/errors.ts";
import { writeJson } from "../../system/files.ts";
import { freePort } from "../../system/free-port.ts";
import { builtFile } from "../../system/package.ts";
import type { StartedProcess } from "../../system/processes.ts";
import type { TurnOrders } from "../../tap/node/events.ts";
import { TapReader } from "../../tap/node/reader.ts";
import type {
  Activity,
  Crasher,
  HostEvidence,
  Message,
  ModelCall,
  Mutating,
  OwnedSession,
  Session,
  SessionPlan,
} from "../session.ts";
import { type Decisions, withApprovals } from "./approvals.ts";
import { crashedPlugins, rejectedPlugins } from "./blame.ts";
import { fillCompileCache } from "./compile-cache.ts";
import { gatewayConfig, type GatewaySetup, modelOf, revisionOf, type Wiring } from "./config.ts";
import { configFileIn, scratchEnvironment } from "./environment.ts";
import { gatewaySurface } from "./forms.ts";
import { Gateway } from "./gateway.ts";
import { GatewayHandlers } from "./handlers/index.ts";
import { Ledger } from "./handlers/ledger.ts";
import { muteCaveats } from "./handlers/mutes.ts";
import type { InstalledRelease } from "./install/release.ts";
import { launchGateway, tapFilesIn } from "./launch.ts";
import { ownLocks } from "./locks.ts";
import { assertNotStopped, untilReady } from "./lifetime.ts";
import { FILES_CHANGED } from "./log.ts";
import type { ListedSource } from "./mcp/server.ts";
import type { Servers } from "./mcp/servers.ts";
import { mutating } from "./mutating.ts";
import { observeCalls } from "./observer.ts";
import { evidenceInGateway } from "./plugins/evidence.ts";
import { mirror } from "./plugins/mirror.ts";
import type { PluginSource } from "./plugins/source.ts";
import { readsOf, type StagedPlugin, stagePlugin } from "./plugins/stage.ts";
import { writeForReload } from "./reload.ts";
import { swapCopies } from "./swap.ts";
import { complaintsByPlugin, validateConfig } from "./validation.ts";

export interface GatewayPlan extends SessionPlan {
  plugins: PluginSource[];
  setup: Omit<GatewaySetup, "surface">;
}

const WATCHED_CONFIG_FILE = "dispatch-probe.json";
/** Compiling a large plugin on a busy machine is slow, whatever time a call is given. */
const LOADING_ALLOWANCE_MS = 45_000;

/** A gateway process of the kit's own, with staged plugins and the tap. It has been started, and may not be ready yet. */
export class OwnedGateway extends Gateway implements OwnedSession {
  override readonly isTapped = true;
  readonly tap: TapReader;
  readonly process: StartedProcess;
  readonly reload: OwnedSession["reload"];
  readonly mutants: Mutating;
  readonly handlers: GatewayHandlers;
  readonly lookUps: OwnedSession["lookUps"];
  /** A running process can be granted nothing more. */
  readonly mayRead: (paths: string[]) => boolean;
  setup: GatewaySetup;
  revision = "";
  staged: StagedPlugin[];
  readonly #release: InstalledRelease;
  readonly #folder: string;
  /**
   * Some plugins save what their service told them straight into `~/.openclaw/openclaw.json`. The host would then
   * reload every plugin in mid-run for a made-up answer, so it watches another file, and the usual one is a copy.
   */
  readonly #watchedConfig: string;
  readonly #wiring: Omit<Wiring, "plugins">;
  readonly #servers: Servers | undefined;
  /** A turn that never ended still holds its conversation. */
  #unfinishedTurns = 0;
  #approvals: Decisions = new Map();

  static async start(release: InstalledRelease, plan: GatewayPlan): Promise<OwnedGateway> {
    const listed = plan.plugins.filter((source): source is ListedSource => source.server?.listing !== undefined);
    // Most runs have no server, and need not load the protocol's library.
    const servers =
      listed.length > 0 ? await (await import("./mcp/servers.ts")).Servers.start(listed, plan) : undefined;
    return new OwnedGateway(release, plan, await freePort(), servers);
  }

  private constructor(release: InstalledRelease, plan: GatewayPlan, port: number, servers: Servers | undefined) {
    const { run, forms, madeUpCalls } = plan;
    const { scratch, workspace, modelUrl, database, settings } = run;
    const { version } = release.facts;
    super({ url: `http://127.0.0.1:${port}`, token: randomBytes(24).toString("hex") }, version, run);
    const folder = mkdtempSync(join(scratch, "gateway-"));
    this.#release = release;
    this.#folder = folder;
    const isCheck = madeUpCalls !== undefined;
    const usualConfig = configFileIn(folder);
    this.#watchedConfig = madeUpCalls?.standIn ? join(dirname(usualConfig), WATCHED_CONFIG_FILE) : usualConfig;
    this.setup = { ...plan.setup, surface: gatewaySurface(this.traits, forms[0]) };
    this.staged = plan.plugins.filter(({ server }) => !server).map((source) => this.stage(source));
    this.#servers = servers;
    this.lookUps = servers && {
      wanted: () => ({ form: `openai/${this.setup.surface}`, tools: servers.toolNames() }),
      note: (calls) => servers.noteOffers(calls),
      missed: () => servers.missed(),
    };
    this.mutants = mutating(this);
    if (this.traits.reloadsPlugins)
      this.reload = (admitted, fresh, control) =>
        swapCopies(this, admitted as PluginSource[], fresh as PluginSource[], control);
    this.#wiring = {
      version,
      traits: this.traits,
      port,
      token: this.token,
      modelUrl,
      forms,
      workspace,
      hostConfig: settings.hostConfig,
      logFile: join(folder, "gateway.log"),
      recorder: {
        folder: mirror(builtFile("recorder"), join(folder, "recorder")),
        kitAddress: database.address,
        workspace,
      },
    };

    const files = tapFilesIn(folder);
    this.tap = new TapReader(files.events);
    this.handlers = new GatewayHandlers(new Ledger(this, this.#wiring.logFile, isCheck), files.handlerOrders);
    this.#writeConfig();
    const reads = this.staged.flatMap(readsOf);
    this.mayRead = coverageOf(reads);
    this.process = launchGateway(release, plan, {
      folder,
      configFile: this.#watchedConfig,
      ownHosts: [`127.0.0.1:${port}`, ...(servers?.addresses() ?? [])],
      reads,
    });
  }

  modelOf(form: Form, agent = ""): string {
    const usual = modelOf(form);
    return (usual === modelOf("openai/direct") ? this.setup.operator?.models?.[agent] : undefined) ?? usual;
  }

  /** A fresh copy of a plugin. It is loaded once it stands in `staged` and the config is written. */
  stage(source: PluginSource): StagedPlugin {
    return stagePlugin(source, this.#folder, this.traits);
  }

  untilReady(): Promise<string | undefined> {
    return untilReady(this);
  }

  async write(setup: GatewaySetup): Promise<void> {
    this.setup = setup;
    if (this.traits.reloadsPlugins && this.#currentRevision() !== this.revision)
      await writeForReload(this.process, () => this.#writeConfig());
    else this.#writeConfig();
  }

  override async send(message: Message, signal: AbortSignal, via?: Parameters<Session["send"]>[2]): Promise<string> {
    const { rules, asChat } = message;
    if (asChat) this.handlers.noteChat();
    this.tap.forgetRuns();
    this.#servers?.beginTurn();
    this.#approvals = new Map();
    if (rules) writeJson(tapFilesIn(this.#folder).turnOrders, rules satisfies TurnOrders);
    const turn = (): Promise<string> => super.send(message, signal, via);
    const mayAsk = this.staged.some(({ instance }) =>
      this.tap
        .handlers()
        .of(instance)
        .shapes.some(({ name }) => name === "before_tool_call"),
    );
    this.#unfinishedTurns++;
    const reply = await (rules && mayAsk ? withApprovals(this, rules.approved, this.#approvals, turn) : turn());
    this.#unfinishedTurns--;
    this.#servers?.endTurn(message.agent, this.log());
    return reply;
  }

  /** Each new conversation starts every server again, and none stops. */
  sharedConversation(agent: string): string | undefined {
    return this.#servers && `shared${this.#unfinishedTurns}n${this.#servers.conversationOf(agent)}`;
  }

  override async observe(calls: ModelCall[], wasReplied: boolean): Promise<HostEvidence[]> {
    await this.#servers?.untilRestarted(calls);
    const observed = await observeCalls(this, this.tap, calls, wasReplied, (call) => this.#servers?.observe(call));
    const outdated = this.tap.runs().find((run) => !this.staged.some(({ instance }) => instance === run.instance));
    if (outdated) throw new KitError(`The gateway ran ${outdated.tool} from an earlier copy of ${outdated.plugin}.`);
    if (observed.some(({ audit }) => audit[0]?.outcome === "success")) this.handlers.noteWholeTurn();
    return observed.map((evidence, index) => ({
      ...evidence,
      approval: this.#approvals.get(calls[index]?.name ?? ""),
    }));
  }

  override activity(): Activity[] {
    const runs = this.tap.runs().map(({ callId, tool, startedAt, yielded, outcome }) => ({
      callId,
      tool,
      startedAt,
      yielded,
      hasSettled: outcome !== undefined,
    }));
    return [...runs, ...(this.#servers?.activity() ?? [])];
  }

  isBusy(): boolean {
    return this.tap.isBusy();
  }

  override isStuckLoading(timeoutMs: number): boolean {
    if (this.handlers.ledger.blocking()) return true;
    return Date.now() - (this.tap.loading()?.at ?? Infinity) > Math.max(timeoutMs, LOADING_ALLOWANCE_MS);
  }

  override crasher(): Crasher | undefined {
    const { work, detail = "", isWrongCode } = this.tap.fatal() ?? {};
    return (
      work && {
        plugin: this.staged.find(({ instance }) => instance === work.instance)?.source,
        call: work.call,
        detail,
        isWrongCode,
        denials: this.tap.denials().ofCopy(work.instance),
      }
    );
  }

  backgroundRequests(): SentRequest[] {
    return this.tap.backgroundRequests();
  }

  crashedPlugins(): PluginEvidence[] {
    return crashedPlugins(this);
  }

  async rejectedPlugins(): Promise<PluginEvidence[]> {
    if (!this.hasEnded() || !this.log().some((line) => /invalid config|config (is )?invalid/i.test(line))) return [];
    const complaints = await complaintsByPlugin(this.staged, (plugins) => {
      this.#writeConfig(plugins);
      const env = scratchEnvironment(this.#release, this.#folder);
      return validateConfig(this.#release, this.run, env, plugins.flatMap(readsOf));
    });
    return rejectedPlugins(this.plugins(), complaints);
  }

  plugins(): PluginEvidence[] {
    const log = this.log();
    const staged = this.staged.map((copy) => ({
      ...evidenceInGateway(copy, this.setup.pluginConfig[copy.source.id], this.tap, log),
      ...this.handlers.ledger.evidenceOf(copy, log),
    }));
    return [...staged, ...(this.#servers?.evidence(this.facts.label, log) ?? [])];
  }

  override caveats(): string[] | undefined {
    const caveats = [
      ...(super.caveats() ?? []),
      ...(this.#servers?.caveats() ?? []),
      ...muteCaveats(this.handlers.ledger),
    ];
    return caveats.length > 0 ? caveats : undefined;
  }

  log(): string[] {
    const { output } = this.process;
    const recent = output.lines();
    return [...[...output.notable].filter((line) => !recent.includes(line)), ...recent];
  }

  hasEnded(): boolean {
    return this.process.ending() !== undefined;
  }

  override assertRunning(): void {
    this.process.assertRunning();
  }

  override assertNotStopped(): void {
    assertNotStopped(this);
  }

  assertUndisturbed(): void {
    const line = this.log().find((each) => FILES_CHANGED.test(each));
    if (line) throw new KitError(`Files changed while the host was loading them, so no plugin is judged. ${line}`);
  }

  async stop(): Promise<void> {
    await fillCompileCache(this.#release, this.process, join(this.#folder, "tmp"));
    await this.kill();
  }

  async kill(): Promise<void> {
    await Promise.all([this.process.stop(), this.#servers?.stop()]);
  }

  removeFiles(): void {
    rmSync(this.#folder, { recursive: true, force: true, maxRetries: 5 });
  }

  #currentRevision(): string {
    return revisionOf(
      this.setup,
      this.staged.map(({ instance }) => instance),
    );
  }

  #writeConfig(plugins = this.staged): void {
    this.revision = this.#currentRevision();
    const recorder = { ...this.#wiring.recorder, revision: this.revision };
    // A server that a plugin brings runs behind a proxy or not at all.
    const brought = plugins.flatMap(({ source }) => Object.keys(source.manifest?.mcpServers ?? {}));
    const servers = {
      ...Object.fromEntries(brought.map((name) => [name, { enabled: false }])),
      ...this.#servers?.hostEntries(),
    };
    const mcp = Object.keys(servers).length > 0 ? { mcp: { servers } } : undefined;
    const config = gatewayConfig({ ...this.#wiring, recorder, plugins, mcp }, this.setup);
    ownLocks(join(this.#folder, "home"), Object.keys(this.setup.agents));
    for (const file of new Set([configFileIn(this.#folder), this.#watchedConfig])) writeJson(file, config);
  }
}
