import type { PluginEvidence } from "../../../evidence/plugin.ts";
import { type JsonObject, quoted } from "../../../system/values.ts";
import type { Activity, HostEvidence, ModelCall, SessionPlan } from "../../session.ts";
import { escapeReferences } from "../operator/variables.ts";
import { listedTools } from "./losses.ts";
import { offeredNames } from "./names.ts";
import { type ListedSource, ProxiedServer } from "./server.ts";

/** The MCP servers of one gateway. */
export class Servers {
  readonly #all: ProxiedServer[];

  static async start(sources: ListedSource[], plan: SessionPlan): Promise<Servers> {
    const own = sources.map(
      ({ server }) => [server.name, [...new Set(listedTools(server.listing).map(({ name }) => name))]] as const,
    );
    const names = offeredNames(new Map(own));
    return new Servers(
      await Promise.all(
        sources.map((source) => ProxiedServer.start(source, names.get(source.server.name) ?? new Map(), plan)),
      ),
    );
  }

  private constructor(all: ProxiedServer[]) {
    this.#all = all;
  }

  addresses(): string[] {
    return this.#all.map(({ proxy }) => proxy.address);
  }

  /** For `mcp.servers` in the gateway's config. */
  hostEntries(): JsonObject {
    return Object.fromEntries(
      this.#all.map((server) => [server.source.server.name, escapeReferences(server.hostEntry())]),
    );
  }

  toolNames(): string[] {
    return this.#all.flatMap(({ ownNames }) => [...ownNames.keys()]);
  }

  noteOffers(calls: ModelCall[]): void {
    for (const server of this.#all) server.noteOffers(calls);
  }

  evidence(host: string, log: string[]): PluginEvidence[] {
    return this.#all.map((server) => server.evidence(host, log));
  }

  beginTurn(): void {
    for (const { witness } of this.#all) witness.calls = [];
  }

  observe(call: ModelCall): Partial<HostEvidence> | undefined {
    return this.#all.find(({ ownNames }) => ownNames.has(call.name))?.observe(call);
  }

  /** The proxy ends a call that overruns, so to the turn each is only a sign of progress. */
  activity(): Activity[] {
    return this.#all.flatMap(({ witness }) =>
      witness.calls.map(({ tool, startedAt }) => ({ callId: "", tool, startedAt, yielded: true, hasSettled: true })),
    );
  }

  caveats(): string[] {
    const unguarded = this.#all.filter((server) => !server.isGuarded()).map(({ source }) => source.id);
    return unguarded.length > 0
      ? [
          `The network of ${quoted(unguarded)} was not guarded: the guard reaches only a Node server that the kit starts.`,
        ]
      : [];
  }

  async stop(): Promise<void> {
    await Promise.all(this.#all.map(({ proxy }) => proxy.stop()));
  }
}
