import type { ModelEvidence } from "../../../evidence/call.ts";
import { hostsApart } from "../../../evidence/denial.ts";
import type { Omission, PluginEvidence, PluginFailure, RegisteredTool } from "../../../evidence/plugin.ts";
import { isObject, type JsonObject, quoted, shorten } from "../../../system/values.ts";
import { waitUntil } from "../../../system/waiting.ts";
import { proxyHttp } from "../../../mcp/http-proxy.ts";
import type { Listing } from "../../../mcp/listing.ts";
import { type Proxy, type ServerCall, Witness } from "../../../mcp/witness.ts";
import { denialsOf, type ServerSetup } from "../../../mcp/server-process.ts";
import { proxyStdio } from "../../../mcp/stdio-proxy.ts";
import type { HostEvidence, ModelCall, SessionPlan } from "../../session.ts";
import { evidenceAtRest } from "../plugins/evidence.ts";
import { absenceOf, danglingReferenceIn, flawOfServer, listedTools, type Loss } from "./losses.ts";
import type { McpSource } from "./source.ts";

export type ListedSource = McpSource & { server: { setup: ServerSetup; listing: Listing } };

const RESTART_DEADLINE_MS = 30_000;
/** The host answers so while it starts a server again. */
const RESTARTING = /server .* is (disconnected|not connected)/;

/** One server behind a gateway: its own list of tools, held against what the gateway offers and passes on. */
export class ProxiedServer {
  readonly source: ListedSource;
  /** Its tools' own names, by those under which the host offers them. */
  readonly ownNames: Map<string, string>;
  readonly witness: Witness;
  proxy!: Proxy;
  /** In the latest turn the host gave up waiting for its list, which came in time when the kit asked. */
  wasMissed = false;
  readonly #allowsWrites: boolean;
  readonly #flaw: Loss | undefined;
  /** What the model saw of each tool, once it has looked. */
  readonly #offers = new Map<string, ModelEvidence>();
  readonly #failuresSeen = new Set<string>();
  #settledBeforeTurn: number | undefined;
  #wasCalled = false;

  constructor(source: ListedSource, offeredNames: Map<string, string>, { run, madeUpCalls }: SessionPlan) {
    const { listing, entry, setup } = source.server;
    this.source = source;
    this.ownNames = new Map(listedTools(listing).map(({ name }) => [offeredNames.get(name) ?? name, name]));
    this.witness = new Witness({
      timeoutMs: run.settings.timeoutSeconds * 1000,
      outputSchemaOf: (tool) => this.#listed(tool)?.outputSchema,
      refusals: () => denialsOf(setup),
    });
    this.#allowsWrites = madeUpCalls?.allowWrites ?? false;
    this.#flaw = flawOfServer(listing, entry);
  }

  async start(): Promise<void> {
    const { setup } = this.source.server;
    this.proxy = await (setup.entry.command
      ? proxyStdio(setup, this.witness, () => this.#mayStart())
      : proxyHttp(setup, this.witness));
  }

  beginTurn(): void {
    this.witness.calls = [];
    this.wasMissed = false;
    this.#settledBeforeTurn = this.proxy.settledStarts;
  }

  /** On a busy machine the host's limit can pass while the answer is on its way. */
  endTurn(log: string[]): void {
    const fresh = this.#linesIn(log).filter(
      (line) => line.includes("failed to start") && !this.#failuresSeen.has(line),
    );
    this.wasMissed = !this.#flaw && fresh.some((line) => /(listing|Request) timed out/.test(line));
    for (const line of fresh) this.#failuresSeen.add(line);
    this.#wasCalled ||= this.witness.calls.length > 0;
  }

  /** The host fails every call until the new process is up, however long that takes to start. */
  async untilRestarted(calls: ModelCall[]): Promise<void> {
    const before = this.#settledBeforeTurn;
    const isAwaited = calls.some((call) => this.#wasTurnedAway(call, RESTARTING));
    if (before !== undefined && isAwaited)
      await waitUntil(() => this.proxy.settledStarts !== before, { deadlineMs: RESTART_DEADLINE_MS });
  }

  idleEnding(): string | undefined {
    const { idleEnding } = this.proxy;
    return this.#wasCalled && idleEnding
      ? `The server ${quoted([this.source.id])} ended between two calls, so no tool is blamed: ${idleEnding}`
      : undefined;
  }

  noteOffers(calls: ModelCall[]): void {
    const own = calls.filter(({ name }) => this.ownNames.has(name)).map((call) => [call.name, call] as const);
    for (const [name, call] of own) this.#offers.set(name, call);
  }

  evidence(log: string[]): PluginEvidence {
    const { listing, entry } = this.source.server;
    const atRest = evidenceAtRest(this.source, undefined);
    const ownLog = this.#linesIn(log)
      .slice(0, 5)
      .map((line) => line.replace(/^\S*\d\d:\d\d:\d\d\S* /, ""));
    const names = [...this.ownNames];
    const omissions = names
      .filter(([offered]) => this.#offers.get(offered)?.offered === false)
      .map(([tool, own]): Omission => ({ tool, cause: absenceOf(own, listing, entry) }));
    const tools = names
      .filter(([offered]) => !omissions.some(({ tool }) => tool === offered))
      .map(([offered, own]) => this.#registered(offered, own));
    const isLost = this.#isLost() && omissions.some(({ cause }) => cause.kind !== "unavailable");
    return {
      ...atRest,
      manifest: { ...atRest.manifest, declaredTools: [...this.ownNames.keys()] },
      server: { ownNames: Object.fromEntries(this.ownNames) },
      failure: isLost ? this.#failure(ownLog) : undefined,
      registration: {
        tools,
        factories: [],
        nameless: 0,
        settingsRead: [],
        readHostConfig: false,
        unsetVariables: [],
        unsetVariablesInCalls: [],
      },
      omissions,
      log: ownLog,
    };
  }

  /** The proxy's part of the evidence for a call of the current turn. */
  observe(call: ModelCall): Partial<HostEvidence> {
    const { calls } = this.witness;
    const own = this.#callsTo(call).filter(({ wasHeldUp }) => !wasHeldUp);
    const [first] = own;
    const isStdio = this.proxy.settledStarts !== undefined;
    const hasEnded = calls.some(
      ({ disruption, wasHeldUp }) => disruption?.kind === "server-ended" || (wasHeldUp && isStdio),
    );
    return {
      executions: own.map(({ outcome }) => ({
        plugin: this.source.id,
        reads: [],
        readEverything: true,
        misplacedReads: [],
        crashes: [],
        outcome,
      })),
      disruption: first?.disruption,
      ...hostsApart(first?.denials),
      wasCutOff:
        !first &&
        (hasEnded ||
          this.wasMissed ||
          this.#wasTurnedAway(call, RESTARTING) ||
          this.#wasTurnedAway(call, /Connection closed/)),
    };
  }

  #callsTo({ name }: ModelCall): ServerCall[] {
    return this.witness.calls.filter(({ tool }) => tool === this.ownNames.get(name)?.trim());
  }

  #wasTurnedAway(call: ModelCall, words: RegExp): boolean {
    return this.ownNames.has(call.name) && this.#callsTo(call).length === 0 && words.test(call.result?.whole ?? "");
  }

  #linesIn(log: string[]): string[] {
    return log.filter((line) => line.includes(`server "${this.source.server.name}"`));
  }

  /** The host tries a failed server again in every turn. Once the cause is known, that would only start it in vain. */
  #mayStart(): boolean {
    if (this.#offers.size > 0) return !this.#isLost();
    return !(this.#failuresSeen.size > 0 && (this.#flaw ?? this.proxy.trouble));
  }

  /** A lone tool that is dropped for a reason of its own does not make a lost server. */
  #isLost(): boolean {
    const { listing, entry } = this.source.server;
    const hasOwnReason = (own: string): boolean =>
      ["listed-twice", "needs-task"].includes(absenceOf(own, listing, entry).kind);
    const isAnyOffered = [...this.#offers.values()].some(({ offered }) => offered);
    return (
      this.#offers.size === this.ownNames.size && !isAnyOffered && ![...this.ownNames.values()].every(hasOwnReason)
    );
  }

  #failure(log: string[]): PluginFailure {
    const { trouble, withheldVariables: names } = this.proxy;
    if (this.#flaw) return { kind: "not-loaded", ...this.#flaw };
    if (trouble && names.length > 0) {
      const detail = `OpenClaw does not pass it ${names.join(", ")}, and ${trouble}`;
      return { kind: "not-loaded", detail, cause: { kind: "variables-withheld", names } };
    }
    const detail = trouble ?? shorten(log.at(-1) ?? "it offers none of its tools, and logs nothing", 400);
    return { kind: "not-loaded", detail, cause: { kind: "not-connected" } };
  }

  #registered(name: string, ownName: string): RegisteredTool {
    const { description, inputSchema, annotations } = this.#listed(ownName) ?? {};
    const isReadOnly = isObject(annotations) && annotations.readOnlyHint === true;
    const offeredSchema = this.#offers.get(name)?.offeredSchema;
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
          : "It is offered, but not marked read-only, so it is called only with --allow-writes or your own arguments.",
    };
  }

  #listed(ownName: string): JsonObject | undefined {
    return listedTools(this.source.server.listing).find(({ name }) => name.trim() === ownName.trim());
  }
}
