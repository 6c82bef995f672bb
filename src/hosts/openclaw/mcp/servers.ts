import type { CallRules } from "../../../evidence/call.ts";
import type { Form } from "../../../evidence/forms.ts";
import type { JsonObject } from "../../../system/values.ts";
import { ServerGroup } from "../../servers/group.ts";
import type { ListedServer } from "../../servers/source.ts";
import type { ModelCall, SessionPlan } from "../../session.ts";
import { escapeReferences } from "../operator/variables.ts";
import { limitsOf } from "./source.ts";
import { offeredNames } from "./names.ts";
import { GatewayServer } from "./server.ts";

/** The MCP servers of one gateway. */
export class Servers extends ServerGroup<GatewayServer> {
  /** How often each agent has had to leave a conversation that lacks a server. */
  readonly #newBeginnings = new Map<string, number>();
  /** A turn that never ended still holds its conversation. */
  #unfinishedTurns = 0;

  constructor(sources: ListedServer[], plan: SessionPlan, form: Form) {
    const names = offeredNames(sources);
    super(
      sources.map((source, index) => new GatewayServer(source, (own) => names[index]?.get(own) ?? own, plan)),
      form,
    );
  }

  /** For `mcp.servers` in the gateway's config. Time limits and filters stay as the user has them. */
  hostEntries(): JsonObject {
    const entries = this.all.map(({ source: { server }, proxy }) => [
      server.name,
      { ...limitsOf(server.entry), ...proxy.entry },
    ]);
    return escapeReferences(Object.fromEntries(entries));
  }

  override beginTurn(rules?: CallRules): void {
    this.#unfinishedTurns++;
    super.beginTurn(rules);
  }

  endTurn(agent: string, log: string[]): void {
    this.#unfinishedTurns--;
    for (const server of this.all) server.endTurn(log);
    if (this.missed().length > 0) this.#newBeginnings.set(agent, (this.#newBeginnings.get(agent) ?? 0) + 1);
  }

  sharedConversation(agent: string): string {
    return `shared${this.#unfinishedTurns}n${this.#newBeginnings.get(agent) ?? 0}`;
  }

  missed(): string[] {
    return this.all.filter(({ wasMissed }) => wasMissed).map(({ source }) => source.id);
  }

  async untilRestarted(calls: ModelCall[]): Promise<void> {
    await Promise.all(this.all.map((server) => server.untilRestarted(calls)));
  }
}
