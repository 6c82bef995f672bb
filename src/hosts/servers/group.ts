import type { CallRules, SentRequest } from "../../evidence/call.ts";
import type { Form } from "../../evidence/forms.ts";
import type { PluginEvidence } from "../../evidence/plugin.ts";
import { quoted } from "../../system/values.ts";
import type { ServerOffers } from "../extras.ts";
import type { Activity, HostEvidence, ModelCall } from "../session.ts";
import type { ProxiedServer } from "./server.ts";

/** The MCP servers of one session. */
export class ServerGroup<Server extends ProxiedServer> implements ServerOffers {
  readonly all: Server[];
  readonly form: Form;

  constructor(all: Server[], form: Form) {
    this.all = all;
    this.form = form;
  }

  async start(): Promise<this> {
    await Promise.all(this.all.map((server) => server.start()));
    return this;
  }

  /** Where their proxies listen, which the host must be allowed to reach. */
  addresses(): string[] {
    return this.all.map(({ proxy }) => proxy.address);
  }

  toolNames(): string[] {
    return this.all.flatMap(({ tools }) => [...tools.keys()]);
  }

  noteOffers(calls: ModelCall[]): void {
    for (const server of this.all)
      for (const call of calls) if (server.tools.has(call.name)) server.offers.set(call.name, call);
  }

  evidence(log: string[]): PluginEvidence[] {
    return this.all.map((server) => server.evidence(log));
  }

  beginTurn(rules?: CallRules): void {
    for (const server of this.all) server.beginTurn(rules);
  }

  observe(call: ModelCall): Partial<HostEvidence> | undefined {
    return this.all.find(({ tools }) => tools.has(call.name))?.observe(call);
  }

  /** The proxy ends a call that overruns, so to the turn each is only a sign of progress. */
  activity(): Activity[] {
    return this.all.flatMap(({ witness }) =>
      witness.calls.map(({ tool, startedAt }) => ({ tool, startedAt, yielded: true, hasSettled: true })),
    );
  }

  backgroundRequests(): SentRequest[] {
    return this.all.flatMap(({ tap }) => tap.backgroundRequests());
  }

  caveats(): string[] {
    const unguarded = this.all.filter(({ source }) => source.runsElsewhere).map(({ source }) => source.id);
    const endings = this.all.flatMap((server) => server.idleEnding() ?? []);
    return unguarded.length > 0
      ? [`Nothing confined ${quoted(unguarded)}: the kit does not start a server at an address.`, ...endings]
      : endings;
  }

  async stop(): Promise<void> {
    await Promise.all(this.all.map((server) => server.stop()));
  }
}
