import type { CallRules, ModelEvidence } from "../../evidence/call.ts";
import type { Omitting } from "../../evidence/cause.ts";
import { hostsApart } from "../../evidence/denial.ts";
import type { Omission, PluginEvidence, PluginFailure, RegisteredTool } from "../../evidence/plugin.ts";
import { proxyHttp } from "../../mcp/http-proxy.ts";
import { isUnknownTool } from "../../mcp/results.ts";
import { proxyStdio } from "../../mcp/stdio-proxy.ts";
import { ServerTap } from "../../mcp/tap.ts";
import { type Proxy, type ServerCall, Witness } from "../../mcp/witness.ts";
import { isObject, type JsonObject, quoted } from "../../system/values.ts";
import type { HostEvidence, ModelCall, SessionPlan } from "../session.ts";
import { type ListedServer, serverAtRest } from "./source.ts";
import { danglingReferenceIn, listedTools } from "./tools.ts";

/** What only the host can say of a server. */
export interface HostAccount {
  /** Why it does not offer a tool, by the tool's own name. */
  absenceOf(tool: string): Omitting;
  /** Present if it has lost the whole server. */
  failure?: PluginFailure;
  log: string[];
}

/** One server behind its proxy: its own list of tools, held against what a host offers and passes on. */
export class ProxiedServer {
  readonly source: ListedServer;
  /** Its tools' own names, by those under which the kit knows them. */
  readonly ownNames: Map<string, string>;
  readonly witness: Witness;
  /** What the model saw of each tool, once it has looked. */
  readonly offers = new Map<string, ModelEvidence>();
  /** Its `entry` is the command or the address that a host is given. */
  proxy!: Proxy;
  tap!: ServerTap;
  readonly #allowsWrites: boolean;
  /** By tool, its latest call, if the server ended in that and an earlier call may be to blame. */
  readonly #suspects = new Map<string, ServerCall>();
  #excusedEnding: string | undefined;
  #rules: CallRules | undefined;
  #wasCalled = false;

  /** `names` has, by a tool's own name, the one that is unique in the session. */
  constructor(source: ListedServer, names: Map<string, string>, { run, madeUpCalls }: SessionPlan) {
    const { listing } = source.server;
    this.source = source;
    this.ownNames = new Map(listedTools(listing).map(({ name }) => [names.get(name) ?? name, name]));
    this.witness = new Witness({
      timeoutMs: run.settings.timeoutSeconds * 1000,
      outputSchemaOf: (tool) => this.#listed(tool)?.outputSchema,
      refusals: () => this.tap.denials(),
      announce: (order) =>
        this.tap.order("call" in order ? { call: { ...order.call, ...this.#rulesFor(order.call.tool) } } : order),
    });
    this.#allowsWrites = madeUpCalls?.allowWrites === true || (run.confinement.isSealed && !source.runsElsewhere);
  }

  /** Opens the proxy. The server itself starts each time that a host connects, while `mayStart` lets it. */
  async start(mayStart = (): boolean => true): Promise<void> {
    const setup = { ...this.source.server.setup, madeUp: this.source.madeUp };
    this.tap = await ServerTap.open(setup);
    this.proxy = await (setup.entry.command
      ? proxyStdio(setup, this.tap, this.witness, mayStart)
      : proxyHttp(setup, this.witness));
  }

  async stop(): Promise<void> {
    await this.proxy.stop();
    this.tap.close();
  }

  /** `rules` are those of the turn's message. */
  beginTurn(rules?: CallRules): void {
    this.#rules = rules;
    this.#wasCalled ||= this.witness.calls.length > 0;
    this.witness.calls = [];
  }

  idleEnding(): string | undefined {
    const idleEnding = this.proxy.idleEnding ?? this.#excusedEnding;
    return (this.#wasCalled || this.witness.calls.length > 0) && idleEnding
      ? `The server ${quoted([this.source.id])} ended between two calls, or in one that went well when it was repeated, so no tool is blamed: ${idleEnding}`
      : undefined;
  }

  noteOffers(calls: ModelCall[]): void {
    for (const call of calls) if (this.ownNames.has(call.name)) this.offers.set(call.name, call);
  }

  evidence(host: HostAccount): PluginEvidence {
    const atRest = serverAtRest(this.source);
    const names = [...this.ownNames];
    const { registration, madeUpVariables } = this.tap.lookUps();
    const env = { ...this.source.madeUp?.env, ...madeUpVariables };
    const omissions = names
      .filter(([name]) => this.offers.get(name)?.offered === false)
      .map(([tool, own]): Omission => ({ tool, cause: host.absenceOf(own) }));
    const tools = names
      .filter(([name]) => !omissions.some(({ tool }) => tool === name))
      .map(([name, own]) => this.#registered(name, own));
    return {
      ...atRest,
      manifest: { ...atRest.manifest, declaredTools: [...this.ownNames.keys()] },
      server: { ownNames: Object.fromEntries(this.ownNames) },
      failure: omissions.some(({ cause }) => cause.kind !== "unavailable") ? host.failure : undefined,
      registration: registration && { ...registration, tools },
      madeUp: Object.keys(env).length > 0 ? { pluginConfig: {}, hostConfig: {}, env } : undefined,
      omissions,
      log: host.log,
    };
  }

  /** The proxy's part of the evidence for a call of the current turn. */
  observe(call: ModelCall): Partial<HostEvidence> {
    const own = this.callsTo(call).filter((each) => !each.wasHeldUp && !this.#getsSecondChance(each));
    const [first] = own;
    const isStdio = this.proxy.settledStarts !== undefined;
    const hasEnded = this.witness.calls.some(
      ({ disruption, wasHeldUp }) => disruption?.kind === "server-ended" || (wasHeldUp && isStdio),
    );
    const { requests = [], ...inside } = first ? this.tap.inside(first.number) : {};
    return {
      executions: own.map(({ tool, outcome }) => ({
        plugin: this.source.id,
        reads: [],
        readEverything: true,
        misplacedReads: [],
        crashes: [],
        ...inside,
        outcome,
        isUnknown: isUnknownTool(tool, outcome, this.source.server.listing) || undefined,
      })),
      disruption: first?.disruption,
      requests,
      ...hostsApart(first?.denials),
      wasCutOff: !first && hasEnded,
    };
  }

  callsTo({ name }: Pick<ModelCall, "name">): ServerCall[] {
    return this.witness.calls.filter(({ tool }) => tool.trim() === this.ownNames.get(name)?.trim());
  }

  /** `check` repeats such a call on a new process, and blames it only if that ends too. */
  #getsSecondChance(call: ServerCall): boolean {
    const { tool, disruption, followsOthers } = call;
    const earlier = this.#suspects.get(tool)?.disruption;
    if (disruption?.kind !== "server-ended") {
      if (earlier?.kind === "server-ended") this.#excusedEnding = earlier.detail;
      this.#suspects.delete(tool);
    } else if (!earlier && followsOthers && this.#rules && !this.source.runsElsewhere) this.#suspects.set(tool, call);
    return this.#suspects.get(tool) === call;
  }

  #rulesFor(tool: string): { otherAnswers: boolean; failsOn: string | undefined } {
    const [name = ""] = [...this.ownNames].find(([, own]) => own.trim() === tool.trim()) ?? [];
    return { otherAnswers: this.#rules?.otherAnswers.includes(name) ?? false, failsOn: this.#rules?.failing?.[name] };
  }

  #registered(name: string, ownName: string): RegisteredTool {
    const { description, inputSchema, annotations } = this.#listed(ownName) ?? {};
    const isReadOnly = isObject(annotations) && annotations.readOnlyHint === true;
    const offeredSchema = this.offers.get(name)?.offeredSchema;
    const dangling = danglingReferenceIn(inputSchema);
    return {
      name,
      description: typeof description === "string" ? description : "",
      schema: isObject(inputSchema) ? inputSchema : {},
      providerSchema: isObject(offeredSchema) ? offeredSchema : undefined,
      schemaProblem: dangling && `refers to ${dangling}, which it does not define`,
      arity: 2,
      namedInExecutor: [],
      registrations: 1,
      isReadOnly,
      hints: isObject(annotations) ? annotations : undefined,
      needsOwnArguments:
        isReadOnly || this.#allowsWrites
          ? undefined
          : "It is offered, but is not marked read-only and may reach real data, so it is called only with --allow-writes or your own arguments.",
    };
  }

  #listed(ownName: string): JsonObject | undefined {
    return listedTools(this.source.server.listing).find(({ name }) => name.trim() === ownName.trim());
  }
}
