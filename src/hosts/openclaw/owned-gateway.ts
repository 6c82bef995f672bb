import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { coverageOf } from "../../confinement/readable.ts";
import type { SentRequest } from "../../evidence/call.ts";
import type { Form } from "../../evidence/forms.ts";
import type { PluginEvidence } from "../../evidence/plugin.ts";
import type { Searcher } from "../../evidence/setting.ts";
import { KitError } from "../../system/errors.ts";
import { writeJson } from "../../system/files.ts";
import { freePort } from "../../system/free-port.ts";
import type { StartedProcess } from "../../system/processes.ts";
import { underOrder } from "../../tap/node/mutant-switch.ts";
import { TapReader } from "../../tap/node/reader.ts";
import type { Mutating, Running } from "../extras.ts";
import type { Plugin } from "../plugin.ts";
import { isListedServer } from "../servers/source.ts";
import type { HostEvidence, HostState, Message, ModelCall } from "../session.ts";
import { type Decisions, withApprovals } from "./approvals.ts";
import { fillCompileCache } from "./compile-cache.ts";
import { type GatewaySetup, modelOf } from "./config.ts";
import { Deployment, type GatewayPlan } from "./deployment.ts";
import { gatewaySurface } from "./forms.ts";
import { Gateway } from "./gateway.ts";
import { GatewayHandlers } from "./handlers/index.ts";
import { Ledger } from "./handlers/ledger.ts";
import { muteCaveats } from "./handlers/mutes.ts";
import type { InstalledRelease } from "./install/release.ts";
import { launchGateway, tapFilesIn } from "./launch.ts";
import { FILES_CHANGED, logOf } from "./log.ts";
import type { Servers } from "./mcp/servers.ts";
import { withMutants } from "./mutating.ts";
import { observeCalls } from "./observer.ts";
import { evidenceInGateway, rejection } from "./plugins/evidence.ts";
import type { PluginSource } from "./plugins/source.ts";
import { readsOf, type StagedPlugin } from "./plugins/stage.ts";
import { outsideCauseOf, stateOfPlugins, untilConnected } from "./state.ts";
import { swapCopies } from "./swap.ts";
import { complaintsByPlugin, validateConfig } from "./validation.ts";

/** A gateway process of the kit's own, with staged plugins and the tap. */
export class OwnedGateway extends Gateway {
  readonly process: StartedProcess;
  readonly servers: Servers | undefined;
  readonly handlers: GatewayHandlers;
  readonly reload: Running["reload"];
  readonly mutants: Mutating;
  readonly #release: InstalledRelease;
  readonly #deployment: Deployment;
  readonly #tap: TapReader;
  #isStarting = true;
  #lostPort: KitError | undefined;
  /** The copies with which a call has last completed, and those of which the recorder knows the tools. */
  #proven: StagedPlugin[] | undefined;
  #briefed: StagedPlugin[] | undefined;
  #approvals: Decisions = new Map();

  static async start(release: InstalledRelease, plan: GatewayPlan): Promise<OwnedGateway> {
    const listed = plan.plugins.filter((source) => isListedServer(source));
    const form: Form = `openai/${gatewaySurface(release.traits, plan.forms[0])}`;
    // Most runs have no server, and need not load the protocol's library.
    const servers =
      listed.length > 0 ? await new (await import("./mcp/servers.ts")).Servers(listed, plan, form).start() : undefined;
    return new OwnedGateway(release, plan, `127.0.0.1:${await freePort()}`, servers);
  }

  private constructor(release: InstalledRelease, plan: GatewayPlan, host: string, servers: Servers | undefined) {
    const { run, folder } = plan;
    const address = { url: `http://${host}`, token: randomBytes(24).toString("hex"), label: release.facts.label, run };
    super(address, release.traits);
    this.#release = release;
    this.servers = servers;
    const files = tapFilesIn(folder);
    const tap = (this.#tap = new TapReader(files.events));
    const deployment = (this.#deployment = new Deployment(release, plan, address, servers?.hostEntries() ?? {}));
    const reads = deployment.staged.flatMap(readsOf);
    const mayRead = coverageOf(reads);
    const ownHosts = [host, ...(servers?.addresses() ?? [])];
    const launch: Ledger["launch"] = (command) =>
      launchGateway(release, plan, { configFile: deployment.watchedConfig, ownHosts, reads, command });
    this.process = launch();
    const parts = { address, deployment, tap, process: this.process, launch };
    this.handlers = new GatewayHandlers(new Ledger(parts, plan.madeUpCalls !== undefined), files.handlerOrders);
    this.mutants = { apply: withMutants, during: (order, turn) => underOrder(run.scratch, order, turn) };
    const isStuck = (): boolean => this.state().phase === "stuck";
    // A gateway is given its servers as it starts.
    const hasNewServer = (fresh: Plugin[]): boolean => fresh.some(({ isServer }) => isServer);
    if (this.traits.reloadsPlugins)
      this.reload = async (admitted, fresh) =>
        hasNewServer(fresh)
          ? "unclear"
          : swapCopies({ ...parts, mayRead, isStuck }, admitted as PluginSource[], fresh as PluginSource[]);
    void untilConnected(address, this.process).then((lostPort) => {
      this.#lostPort = lostPort;
      this.#isStarting = false;
    });
  }

  get setup(): GatewaySetup {
    return this.#deployment.setup;
  }

  get revision(): string {
    return this.#deployment.revision;
  }

  override async send(message: Message, signal: AbortSignal): Promise<string> {
    const { rules, asChat } = message;
    const { staged, folder } = this.#deployment;
    if (asChat) this.handlers.noteChat();
    this.#tap.forgetRuns();
    this.servers?.beginTurn(rules);
    this.#approvals = new Map();
    // Only a turn shows all of the plugins' tools. The kit redacts the rows of its own gateway itself.
    if (this.#briefed !== this.#proven) await this.briefRecorder([]);
    this.#briefed = this.#proven;
    if (rules) writeJson(tapFilesIn(folder).turnOrders, rules);
    const turn = (): Promise<string> => super.send(message, signal);
    const shapes = staged.flatMap((copy) => this.handlers.ledger.shapesOf(copy));
    const mayAsk = rules && shapes.some(({ name }) => name === "before_tool_call");
    const reply = await (mayAsk ? withApprovals(this.address, rules.approved, this.#approvals, turn) : turn());
    this.servers?.endTurn(message.agent, this.log());
    return reply;
  }

  override async observe(calls: ModelCall[], wasReplied: boolean): Promise<HostEvidence[]> {
    await this.servers?.untilRestarted(calls);
    const observed = await observeCalls(this.address, this.#tap, calls, wasReplied, (call) => ({
      ...this.servers?.observe(call),
      approval: this.#approvals.get(call.name),
    }));
    const outdated = this.#tap.runs().find(({ instance }) => !this.#deployment.sourceOf(instance));
    if (outdated) throw new KitError(`The gateway ran ${outdated.tool} from an earlier copy of ${outdated.plugin}.`);
    const disturbed = !this.#proven && this.log().find((line) => FILES_CHANGED.test(line));
    if (disturbed)
      throw new KitError(`Files changed while the host was loading them, so no plugin is judged. ${disturbed}`);
    if (observed.some(({ audit }) => audit[0]?.outcome === "success")) {
      this.#proven = this.#deployment.staged;
      this.handlers.noteWholeTurn();
    }
    return observed;
  }

  plugins(): PluginEvidence[] {
    const log = this.log();
    const staged = this.#deployment.staged.map((copy) => ({
      ...evidenceInGateway(copy, this.setup.pluginConfig[copy.source.id], this.#tap, log),
      ...this.handlers.ledger.evidenceOf(copy, log),
    }));
    return [...staged, ...(this.servers?.evidence(log) ?? [])];
  }

  state(): HostState {
    const { ledger, isShuttingDown } = this.handlers;
    const seen = stateOfPlugins(
      this.#tap,
      this.#deployment,
      ledger.blocking(),
      this.#isStarting ? 0 : ledger.timeoutMs,
    );
    const ending = this.process.failure()?.message;
    const stopped = isShuttingDown ? undefined : outsideCauseOf(this.process, this.#tap, this.address.label);
    return {
      ...seen,
      phase: ending ? "ended" : this.#isStarting && seen.phase !== "stuck" ? "starting" : seen.phase,
      ending,
      runs: [...(seen.runs ?? []), ...(this.servers?.activity() ?? [])],
      outsideCause: this.#lostPort ?? stopped,
    };
  }

  log(): string[] {
    return logOf(this.process);
  }

  async stop(): Promise<void> {
    // One that has hardly started has compiled little, and nothing to keep from an orderly exit.
    if (this.#proven) await fillCompileCache(this.#release, this.process, join(this.#deployment.folder, "tmp"));
    await Promise.all([this.process.stop(), this.servers?.stop()]);
  }

  async rejectedPlugins(): Promise<PluginEvidence[]> {
    if (!this.process.ending() || !this.log().some((line) => /invalid config|config (is )?invalid/i.test(line)))
      return [];
    const complaints = await complaintsByPlugin(this.#deployment.staged, async (plugins) => {
      this.#deployment.write(plugins);
      const place = { folder: this.#deployment.folder, reads: plugins.flatMap(readsOf) };
      return (await validateConfig(this.#release, this.address.run, place)) ?? [];
    });
    return this.plugins().flatMap((plugin) => {
      const own = complaints.get(plugin.id);
      return own ? { ...plugin, failure: rejection(own.join("; "), plugin) } : [];
    });
  }

  override caveats(): string[] {
    return [...super.caveats(), ...(this.servers?.caveats() ?? []), ...muteCaveats(this.handlers.ledger)];
  }

  backgroundRequests(): SentRequest[] {
    return [...this.#tap.backgroundRequests(), ...(this.servers?.backgroundRequests() ?? [])];
  }

  searchers(plugin: string): Searcher[] {
    const copy = this.#deployment.staged.find(({ source }) => source.id === plugin);
    return copy ? this.#tap.searchers(copy.instance) : [];
  }

  protected modelOf(form: Form, agent = ""): string {
    const usual = modelOf(form);
    return (usual === modelOf("openai/direct") ? this.setup.operator?.models?.[agent] : undefined) ?? usual;
  }

  protected write(setup: GatewaySetup): Promise<void> {
    this.#deployment.setup = setup;
    return this.#deployment.applyTo(this.process);
  }
}
