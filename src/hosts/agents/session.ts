import type { AuditRow, DeliveredResult, SentRequest } from "../../evidence/call.ts";
import type { Form } from "../../evidence/forms.ts";
import type { PluginEvidence } from "../../evidence/plugin.ts";
import type { NativeTool } from "../../model/agent-api.ts";
import type { ToolCall } from "../../model/conversation.ts";
import { KitError, UsageError } from "../../system/errors.ts";
import { builtFile } from "../../system/package.ts";
import { waitUntil } from "../../system/waiting.ts";
import type { Running, ServerOffers } from "../extras.ts";
import { ServerGroup } from "../servers/group.ts";
import { ProxiedServer } from "../servers/server.ts";
import { isListedServer } from "../servers/source.ts";
import { listedTools } from "../servers/tools.ts";
import type { HostEvidence, HostState, Message, ModelCall, SessionPlan } from "../session.ts";
import { playTurn } from "./dialect.ts";
import type { InstalledAgent } from "./install.ts";
import { absenceOf, failureOf, needsTask } from "./losses.ts";
import { fullName, type ListedTool, recognise } from "./names.ts";
import { AgentProcess } from "./process.ts";
import type { ServerAccess } from "./recipe.ts";

/** A tool, with its server's name in the agent's config. */
type KnownTool = Omit<ListedTool, "prefix"> & { key: string; server?: ProxiedServer };

export const CONTROL: KnownTool = {
  name: "dispatch_probe_control",
  key: "dispatchprobe",
  ownName: "echo",
  description: "",
};
/** An agent's output may come a moment after its next request. */
const OUTPUT_DEADLINE_MS = 10_000;

/** An agent at work on some MCP servers. It runs in one form at a time, so that no server runs twice at once. */
export class AgentSession implements Running {
  readonly servers: ServerOffers;
  readonly #agent: InstalledAgent;
  readonly #plan: SessionPlan;
  readonly #group: ServerGroup;
  /** By their names in the agent's config, which takes few characters. */
  readonly #byKey = new Map<string, ProxiedServer>();
  readonly #tools = new Map([[CONTROL.name, CONTROL]]);
  #running: AgentProcess | undefined;
  /** What the running process offers, by the kit's names. */
  #offered = new Map<string, NativeTool>();
  #latest: Message | undefined;
  #isInTurn = false;
  #lastRow = 0;

  static async start(agent: InstalledAgent, plan: SessionPlan): Promise<AgentSession> {
    const session = new AgentSession(agent, plan);
    await session.#group.start();
    // It starts beside the rest of the run.
    await session.#launch(plan.forms[0]);
    return session;
  }

  private constructor(agent: InstalledAgent, plan: SessionPlan) {
    this.#agent = agent;
    this.#plan = plan;
    for (const source of plan.plugins.filter(isListedServer)) {
      let key = source.id.replaceAll(/[^\w-]/g, "-");
      while (this.#byKey.has(key) || key === CONTROL.key) key += "2";
      const listed = listedTools(source.server.listing);
      const server = new ProxiedServer(source, new Map(listed.map(({ name }) => [name, `${key}__${name}`])), plan);
      server.witness.softensFailures = false;
      this.#byKey.set(key, server);
      for (const { name: ownName, description } of listed) {
        const name = `${key}__${ownName}`;
        this.#tools.set(name, {
          name,
          ownName,
          key,
          server,
          description: typeof description === "string" ? description : "",
        });
      }
    }
    const group = (this.#group = new ServerGroup([...this.#byKey.values()]));
    this.servers = {
      form: plan.forms[0],
      toolNames: () => group.toolNames(),
      noteOffers: (calls) => group.noteOffers(calls),
      missed: () => [],
      sharedConversation: () => "shared",
    };
  }

  async send(message: Message): Promise<string> {
    const { form, text, via } = message;
    if (via)
      throw new UsageError(`${this.#agent.label} has no page or channel to take a message by, so leave out \`via\`.`);
    const hasEnded = this.#latest !== undefined && this.#running?.process.ending() !== undefined;
    const isSpent = hasEnded || this.#group.all.some((server) => this.#isDown(server));
    const running = this.#running?.form === form && !isSpent ? this.#running : await this.#launch(form);
    [this.#latest, this.#isInTurn] = [message, true];
    this.#group.beginTurn(message.rules);
    running.endings.clear();
    if (this.#offered.size === 0) await this.#findTools(running);
    const tools = [...this.#offered].map(([name, { schema }]) => ({ name, schema, description: undefined }));
    const make = (calls: ToolCall[]): Promise<(DeliveredResult | undefined)[]> => this.#make(calls, running);
    const reply = await playTurn(this.#plan.run.modelUrl, { form, text, tools, make });
    this.#isInTurn = false;
    return reply;
  }

  async observe(calls: ModelCall[], wasReplied: boolean): Promise<HostEvidence[]> {
    const rows = wasReplied ? await this.#audit(calls) : [];
    return calls.map((call) => {
      const { server, ownName } = this.#tools.get(call.name) ?? {};
      const seen = this.#group.observe(call);
      const audit = rows.filter(({ callId }) => callId === call.id);
      const isUnsent = server !== undefined && call.offered && !seen?.executions?.length;
      const wasCutOff = seen?.wasCutOff || (isUnsent && this.#isDown(server));
      const dropped =
        isUnsent && !wasCutOff && needsTask(ownName, server)
          ? { kind: "task-not-run" as const, tool: call.name }
          : undefined;
      // Some agents take a result that the protocol's own library rejects.
      for (const { outcome } of call.result?.isHostError ? [] : (seen?.executions ?? []))
        if (outcome?.kind === "returned" && outcome.loss && "issue" in outcome.loss) outcome.loss = undefined;
      const hooks = { before: 0, after: audit.length };
      return { requests: [], blockedHosts: [], denials: [], ...seen, hooks, audit, wasCutOff, dropped };
    });
  }

  plugins(): PluginEvidence[] {
    return [...this.#byKey].map(([key, server]) => {
      const log = this.log().filter((line) => line.includes(key));
      const account = {
        absenceOf: (tool: string) => absenceOf(tool, server),
        failure: failureOf(server),
        log: log.slice(0, 5),
      };
      const evidence = server.evidence(account);
      const offered = [...this.#offered].filter(([name]) => server.ownNames.has(name));
      const offeredAs = Object.fromEntries(offered.map(([name, tool]) => [name, fullName(tool)]));
      const withOutputSchema = listedTools(server.source.server.listing).flatMap(({ name, outputSchema }) =>
        outputSchema ? `${key}__${name}` : [],
      );
      return { ...evidence, server: evidence.server && { ...evidence.server, offeredAs, withOutputSchema } };
    });
  }

  /** An agent that gives up waiting for its model between turns is started again. */
  state(): HostState {
    const ending = this.#isInTurn ? this.#running?.process.failure()?.message : undefined;
    return { phase: ending ? "ended" : "ready", ending, runs: this.#group.activity() };
  }

  backgroundRequests(): SentRequest[] {
    return this.#group.backgroundRequests();
  }

  caveats(): string[] {
    return this.#group.caveats();
  }

  log(): string[] {
    return this.#running?.process.output.lines() ?? [];
  }

  async stop(): Promise<void> {
    await this.#running?.stop();
    await this.#group.stop();
  }

  async #launch(form: Form): Promise<AgentProcess> {
    await this.#running?.stop();
    const servers = Object.fromEntries([...this.#byKey].map(([key, { proxy }]) => [key, proxy.entry as ServerAccess]));
    servers[CONTROL.key] = { command: process.execPath, args: [builtFile("hosts/agents/control-server.js")] };
    for (const { proxy } of this.#group.all) proxy.trouble = undefined;
    const running = new AgentProcess(this.#agent, form);
    await running.start(this.#plan, servers, this.#group.addresses());
    this.#offered = new Map();
    return (this.#running = running);
  }

  /** If even the known-good tool is missing, the kit does not understand this release, and no server is to blame. */
  async #findTools(running: AgentProcess): Promise<void> {
    const { recipe, label } = this.#agent;
    await running.untilAsked();
    const tools = (await recipe.findTools?.(running, [CONTROL.key, ...this.#byKey.keys()])) ?? running.request.tools;
    const listed = [...this.#tools.values()].map((tool) => ({ ...tool, prefix: recipe.prefixOf(tool.key) }));
    this.#offered = recognise(listed, tools);
    if (!this.#offered.has(CONTROL.name)) throw new KitError(`${label} does not offer the kit's known-good tool.`);
  }

  async #make(calls: ToolCall[], running: AgentProcess): Promise<(DeliveredResult | undefined)[]> {
    const { recipe } = this.#agent;
    const native = calls.map((call) => {
      const { name = call.name, namespace } = this.#offered.get(call.name) ?? {};
      return { ...call, name, namespace };
    });
    await running.call(native.map((call) => recipe.write?.(call, running) ?? call));
    const results = calls.map(({ id }) => running.request.results.get(id));
    return results.map((result) => result && (recipe.unwrap?.(result) ?? result));
  }

  /** Most agents do not start a server again that has ended. */
  #isDown({ proxy, ownNames, witness }: ProxiedServer): boolean {
    const hasEnded = proxy.trouble !== undefined && proxy.settledStarts !== undefined;
    const isInUse = [...ownNames.keys()].some((name) => this.#offered.has(name));
    return (
      isInUse &&
      (hasEnded || witness.calls.some(({ wasHeldUp, disruption }) => wasHeldUp || disruption?.kind === "server-ended"))
    );
  }

  /** Writes a row from the agent's own report of each call that reached its tool, and reads it back. */
  async #audit(calls: ModelCall[]): Promise<AuditRow[]> {
    const { database, runId, secrets } = this.#plan.run;
    const { conversation: turnId = "", agent = null } = this.#latest ?? {};
    for (const call of calls) {
      const { key, ownName, server } = this.#tools.get(call.name) ?? {};
      if (!call.result || server?.callsTo(call).length === 0) continue;
      const hasFailed = (): boolean | undefined =>
        this.#running?.endings.get(call.id) ?? this.#running?.endings.get(`${key} ${ownName}`);
      if (!(await waitUntil(() => hasFailed() !== undefined, { deadlineMs: OUTPUT_DEADLINE_MS, intervalMs: 5 }))) break;
      const [outcome, error] = hasFailed() ? (["failure", call.result.text] as const) : (["success", null] as const);
      const ending = {
        turnId,
        agent,
        plugin: server?.source.id ?? null,
        outcome,
        durationMs: null,
        arguments: call.args,
        error,
      };
      await database.log.append({ runId, callId: call.id, tool: call.name, hook: "after", ending }, secrets);
    }
    const rows = await database.log.rows(runId, this.#lastRow);
    this.#lastRow = rows.at(-1)?.id ?? this.#lastRow;
    return rows;
  }
}
