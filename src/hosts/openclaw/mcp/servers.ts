import type { Form } from "../../../evidence/forms.ts";
import type { PluginEvidence } from "../../../evidence/plugin.ts";
import { type JsonObject, quoted } from "../../../system/values.ts";
import type { ServerOffers } from "../../extras.ts";
import type { Activity, HostEvidence, ModelCall, SessionPlan } from "../../session.ts";
import { escapeReferences } from "../operator/variables.ts";
import { limitsOf } from "./source.ts";
import { offeredNames } from "./names.ts";
import { type ListedSource, ProxiedServer } from "./server.ts";

/** The MCP servers of one gateway. */
export class Servers implements ServerOffers {
  readonly form: Form;
  readonly #all: ProxiedServer[];
  /** How often each agent has had to leave a conversation that lacks a server. */
  readonly #newBeginnings = new Map<string, number>();
  /** A turn that never ended still holds its conversation. */
  #unfinishedTurns = 0;

  static async start(sources: ListedSource[], plan: SessionPlan, form: Form): Promise<Servers> {
    const names = offeredNames(sources);
    const all = sources.map((source, index) => new ProxiedServer(source, names[index] ?? new Map(), plan));
    await Promise.all(all.map((server) => server.start()));
    return new Servers(all, form);
  }

  private constructor(all: ProxiedServer[], form: Form) {
    this.form = form;
    this.#all = all;
  }

  addresses(): string[] {
    return this.#all.map(({ proxy }) => proxy.address);
  }

  /** For `mcp.servers` in the gateway's config. Time limits and filters stay as the user has them. */
  hostEntries(): JsonObject {
    const entries = this.#all.map(({ source: { server }, proxy }) => [
      server.name,
      { ...limitsOf(server.entry), ...proxy.entry },
    ]);
    return escapeReferences(Object.fromEntries(entries));
  }

  toolNames(): string[] {
    return this.#all.flatMap(({ ownNames }) => [...ownNames.keys()]);
  }

  noteOffers(calls: ModelCall[]): void {
    for (const server of this.#all) server.noteOffers(calls);
  }

  evidence(log: string[]): PluginEvidence[] {
    return this.#all.map((server) => server.evidence(log));
  }

  beginTurn(): void {
    this.#unfinishedTurns++;
    for (const server of this.#all) server.beginTurn();
  }

  endTurn(agent: string, log: string[]): void {
    this.#unfinishedTurns--;
    for (const server of this.#all) server.endTurn(log);
    if (this.missed().length > 0) this.#newBeginnings.set(agent, (this.#newBeginnings.get(agent) ?? 0) + 1);
  }

  sharedConversation(agent: string): string {
    return `shared${this.#unfinishedTurns}n${this.#newBeginnings.get(agent) ?? 0}`;
  }

  missed(): string[] {
    return this.#all.filter(({ wasMissed }) => wasMissed).map(({ source }) => source.id);
  }

  async untilRestarted(calls: ModelCall[]): Promise<void> {
    await Promise.all(this.#all.map((server) => server.untilRestarted(calls)));
  }

  observe(call: ModelCall): Partial<HostEvidence> | undefined {
    return this.#all.find(({ ownNames }) => ownNames.has(call.name))?.observe(call);
  }

  /** The proxy ends a call that overruns, so to the turn each is only a sign of progress. */
  activity(): Activity[] {
    return this.#all.flatMap(({ witness }) =>
      witness.calls.map(({ tool, startedAt }) => ({ tool, startedAt, yielded: true, hasSettled: true })),
    );
  }

  caveats(): string[] {
    const unguarded = this.#all.filter(({ source }) => source.runsElsewhere).map(({ source }) => source.id);
    const endings = this.#all.flatMap((server) => server.idleEnding() ?? []);
    return unguarded.length > 0
      ? [`Nothing confined ${quoted(unguarded)}: the kit does not start a server at an address.`, ...endings]
      : endings;
  }

  async stop(): Promise<void> {
    await Promise.all(this.#all.map(({ proxy }) => proxy.stop()));
  }
}
