import type { AuditRow, DeliveredResult, SentRequest } from "../../evidence/call.ts";
import type { Form } from "../../evidence/forms.ts";
import type { PluginEvidence } from "../../evidence/plugin.ts";
import type { NativeTool } from "../../model/agent-api.ts";
import type { ToolCall } from "../../model/conversation.ts";
import { KitError, UsageError } from "../../system/errors.ts";
import { builtFile } from "../../system/package.ts";
import { unique } from "../../system/values.ts";
import { waitUntil } from "../../system/waiting.ts";
import type { Running } from "../extras.ts";
import { ServerGroup } from "../servers/group.ts";
import { isListedServer } from "../servers/source.ts";
import type { HostEvidence, HostState, Message, ModelCall, SessionPlan } from "../session.ts";
import { playTurn } from "./dialect.ts";
import type { InstalledAgent } from "./install.ts";
import { type ListedTool, recognise } from "./names.ts";
import { AgentProcess } from "./process.ts";
import type { ServerAccess } from "./recipe.ts";
import { AgentServer } from "./server.ts";

export const CONTROL: ListedTool = {
  name: "dispatch_probe_control",
  server: "dispatchprobe",
  ownName: "echo",
  description: "",
};

/** An agent's output may come a moment after its next request. */
const OUTPUT_DEADLINE_MS = 10_000;
/** What an agent may take between two calls on a busy machine. */
const ALLOWANCE_MS = 20_000;

/** An agent at work on some MCP servers. It runs in one form at a time, so that no server runs twice at once. */
export class AgentSession implements Running {
  readonly servers: ServerGroup<AgentServer>;
  readonly #agent: InstalledAgent;
  readonly #plan: SessionPlan;
  #running: AgentProcess | undefined;
  /** What the running process offers, by the kit's names. */
  #offered = new Map<string, NativeTool>();
  #latest: Message | undefined;
  #isInTurn = false;
  /** Present while the agent has calls to make. */
  #sentAt: number | undefined;

  static async start(agent: InstalledAgent, plan: SessionPlan): Promise<AgentSession> {
    const session = new AgentSession(agent, plan);
    await session.servers.start();
    // It starts beside the rest of the run.
    await session.#launch(plan.forms[0]);
    return session;
  }

  private constructor(agent: InstalledAgent, plan: SessionPlan) {
    this.#agent = agent;
    this.#plan = plan;
    const { all } = (this.servers = new ServerGroup<AgentServer>([], plan.forms[0]));
    for (const source of plan.plugins.filter(isListedServer)) {
      // Agents take few characters in a server's name.
      let key = source.id.replaceAll(/[^\w-]/g, "-");
      while (key === CONTROL.server || all.some((server) => server.key === key)) key += "2";
      all.push(new AgentServer(source, key, plan));
    }
  }

  async send(message: Message): Promise<string> {
    const { form, text, via } = message;
    if (via)
      throw new UsageError(`${this.#agent.label} has no page or channel to take a message by, so leave out \`via\`.`);
    const hasEnded = this.#latest !== undefined && this.#running?.process.ending() !== undefined;
    const isSpent = hasEnded || this.servers.all.some((server) => server.isDown());
    const running = this.#running?.form === form && !isSpent ? this.#running : await this.#launch(form);
    [this.#latest, this.#isInTurn] = [message, true];
    this.servers.beginTurn(message.rules);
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
      const audit = rows.filter(({ callId }) => callId === call.id);
      const hooks = { before: 0, after: audit.length };
      return { ...this.servers.observe(call), hooks, audit };
    });
  }

  plugins(): PluginEvidence[] {
    return this.servers.all.map((server) => server.evidenceOn(this.#offered, this.log()));
  }

  /** An agent that gives up waiting for its model between turns is started again. */
  state(): HostState {
    const ending = this.#isInTurn ? this.#running?.process.failure()?.message : undefined;
    const runs = this.servers.activity();
    // The proxy ends a call that overruns, so an agent that waits longer has dropped an answer.
    const progressAt = Math.max(this.#sentAt ?? Infinity, ...runs.map(({ startedAt }) => startedAt));
    const isStuck = Date.now() - progressAt > this.#plan.run.settings.timeoutSeconds * 1000 + ALLOWANCE_MS;
    return { phase: ending ? "ended" : isStuck ? "stuck" : "ready", ending, runs };
  }

  async isResponsive(): Promise<boolean> {
    return this.state().phase === "ready";
  }

  backgroundRequests(): SentRequest[] {
    return this.servers.backgroundRequests();
  }

  caveats(): string[] {
    return this.servers.caveats();
  }

  log(): string[] {
    return this.#running?.process.output.lines() ?? [];
  }

  async stop(): Promise<void> {
    await this.#running?.stop();
    await this.servers.stop();
  }

  async #launch(form: Form): Promise<AgentProcess> {
    await this.#running?.stop();
    const servers = Object.fromEntries(this.servers.all.map(({ key, proxy }) => [key, proxy.entry as ServerAccess]));
    servers[CONTROL.server] = { command: process.execPath, args: [builtFile("hosts/agents/control-server.js")] };
    for (const { proxy } of this.servers.all) proxy.trouble = undefined;
    const running = new AgentProcess(this.#agent, form);
    await running.start(this.#plan, servers, this.servers.addresses());
    this.#offered = new Map();
    return (this.#running = running);
  }

  /** If even the known-good tool is missing, the kit does not understand this release, and no server is to blame. */
  async #findTools(running: AgentProcess): Promise<void> {
    const { recipe, label } = this.#agent;
    await running.untilAsked();
    const listed = [CONTROL, ...this.servers.all.flatMap((server) => server.listed())];
    const tools = await recipe.findTools?.(running, unique(listed.map(({ server }) => server)));
    this.#offered = recognise(listed, tools ?? running.request.tools, recipe.prefixOf);
    if (!this.#offered.has(CONTROL.name)) throw new KitError(`${label} does not offer the kit's known-good tool.`);
  }

  async #make(calls: ToolCall[], running: AgentProcess): Promise<(DeliveredResult | undefined)[]> {
    const { recipe } = this.#agent;
    const native = calls.map((call) => {
      const { name = call.name, namespace } = this.#offered.get(call.name) ?? {};
      return { ...call, name, namespace };
    });
    this.#sentAt = Date.now();
    await running.call(native.map((call) => recipe.write?.(call, running) ?? call));
    this.#sentAt = undefined;
    const results = calls.map(({ id }) => running.request.results.get(id));
    return results.map((result) => result && (recipe.unwrap?.(result) ?? result));
  }

  /** Writes a row from the agent's own report of each call that reached its tool. */
  async #audit(calls: ModelCall[]): Promise<AuditRow[]> {
    const { database, runId, secrets } = this.#plan.run;
    const { conversation: turnId = "", agent = null } = this.#latest ?? {};
    const rows: AuditRow[] = [];
    for (const call of calls) {
      const server = this.servers.all.find(({ tools }) => tools.has(call.name));
      if (!call.result || server?.callsTo(call).length === 0) continue;
      const names = [
        call.id,
        `${server?.key ?? CONTROL.server} ${server?.tools.get(call.name)?.name ?? CONTROL.ownName}`,
      ];
      const hasFailed = (): boolean | undefined =>
        names.map((name) => this.#running?.endings.get(name)).find((is) => is !== undefined);
      if (!(await waitUntil(() => hasFailed() !== undefined, { deadlineMs: OUTPUT_DEADLINE_MS, intervalMs: 5 }))) break;
      const [outcome, error] = hasFailed() ? (["failure", call.result.text] as const) : (["success", null] as const);
      const plugin = server?.source.id ?? null;
      const ending = { turnId, agent, plugin, outcome, durationMs: null, arguments: call.args, error };
      const entry = { runId, callId: call.id, tool: call.name, hook: "after", ending } as const;
      rows.push(...(await database.log.append(entry, secrets)));
    }
    return rows;
  }
}
