import type { CallRules, ModelEvidence } from "../../evidence/call.ts";
import type { Omitting } from "../../evidence/cause.ts";
import { hostsApart } from "../../evidence/denial.ts";
import { NO_MANIFEST, type PluginEvidence, type PluginFailure, type RegisteredTool } from "../../evidence/plugin.ts";
import { proxyHttp } from "../../mcp/http-proxy.ts";
import type { ServerTool } from "../../mcp/listing.ts";
import { isUnknownTool } from "../../mcp/results.ts";
import { proxyStdio } from "../../mcp/stdio-proxy.ts";
import { ServerTap } from "../../mcp/tap.ts";
import { type Proxy, type ServerCall, Witness } from "../../mcp/witness.ts";
import { isObject, mapValues, quoted } from "../../system/values.ts";
import type { HostEvidence, ModelCall, SessionPlan } from "../session.ts";
import { type ListedServer, serverAtRest } from "./source.ts";
import { danglingReferenceIn } from "./tools.ts";

/** One server behind its proxy: its own list of tools, held against what a host offers and passes on. */
export abstract class ProxiedServer {
  readonly source: ListedServer;
  /** By the names under which the kit knows them. */
  readonly tools = new Map<string, ServerTool>();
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

  /** `nameOf` gives, for a tool's own name, the one that is unique in the session. */
  constructor(source: ListedServer, nameOf: (own: string) => string, { run, madeUpCalls }: SessionPlan) {
    this.source = source;
    for (const tool of source.server.listing.tools)
      if (!this.tools.has(nameOf(tool.name))) this.tools.set(nameOf(tool.name), tool);
    this.witness = new Witness({
      timeoutMs: run.settings.timeoutSeconds * 1000,
      outputSchemaOf: (tool) => this.tools.get(this.#nameOf(tool))?.outputSchema,
      newDenials: () => this.tap.newDenials(),
      announce: (order) =>
        this.tap.order("call" in order ? { call: { ...order.call, ...this.#rulesFor(order.call.tool) } } : order),
    });
    this.#allowsWrites = madeUpCalls?.allowWrites === true || (run.confinement.isSealed && !source.runsElsewhere);
  }

  /** Why the host does not offer a tool. That it does not is for the model's look to show. */
  protected abstract absenceOf(tool: ServerTool): Omitting;
  /** Why the host has lost the whole server. */
  protected abstract failure(log: string[]): PluginFailure;
  protected abstract linesIn(log: string[]): string[];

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

  evidence(hostLog: string[]): PluginEvidence {
    const log = this.linesIn(hostLog).slice(0, 5);
    const { registration, madeUpVariables } = this.tap.lookUps();
    const env = { ...this.source.madeUp?.env, ...madeUpVariables };
    const where = (isAbsent: boolean): [string, ServerTool][] =>
      [...this.tools].filter(([name]) => (this.offers.get(name)?.offered === false) === isAbsent);
    const omissions = where(true).map(([tool, own]) => ({ tool, cause: this.absenceOf(own) }));
    const isLost = this.isLost() && omissions.some(({ cause }) => cause.kind !== "unavailable");
    return {
      ...serverAtRest(this.source),
      manifest: { ...NO_MANIFEST, declaredTools: [...this.tools.keys()] },
      server: { ownNames: mapValues(Object.fromEntries(this.tools), ({ name }) => name) },
      failure: isLost ? this.failure(log) : undefined,
      registration: registration && { ...registration, tools: where(false).map((each) => this.#registered(...each)) },
      madeUp: Object.keys(env).length > 0 ? { pluginConfig: {}, hostConfig: {}, env } : undefined,
      omissions,
      log,
    };
  }

  /** The proxy's part of the evidence for a call of the current turn. */
  observe(call: ModelCall): Partial<HostEvidence> {
    const own = this.callsTo(call).filter((each) => !each.wasHeldUp && !this.#getsSecondChance(each));
    const [first] = own;
    const hasEnded = this.witness.calls.some(
      ({ disruption, wasHeldUp }) => disruption?.kind === "server-ended" || (wasHeldUp && !this.source.runsElsewhere),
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
    return this.witness.calls.filter(({ tool }) => tool.trim() === this.tools.get(name)?.name.trim());
  }

  /** A lone tool that is dropped for a reason of its own does not make a lost server. */
  protected isLost(): boolean {
    const hasOwnReason = (tool: ServerTool): boolean =>
      ["listed-twice", "needs-task"].includes(this.absenceOf(tool).kind);
    const isAnyOffered = [...this.offers.values()].some(({ offered }) => offered);
    return this.offers.size === this.tools.size && !isAnyOffered && ![...this.tools.values()].every(hasOwnReason);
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
    const name = this.#nameOf(tool);
    return { otherAnswers: this.#rules?.otherAnswers.includes(name) ?? false, failsOn: this.#rules?.failing?.[name] };
  }

  #registered(name: string, { description, inputSchema, annotations }: ServerTool): RegisteredTool {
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

  /** A host may trim a name before it calls the tool. */
  #nameOf(ownName: string): string {
    return [...this.tools].find(([, { name }]) => name.trim() === ownName.trim())?.[0] ?? "";
  }
}
