import type { ModelEvidence } from "../../../evidence/call.ts";
import type { Omission, PluginEvidence, PluginFailure, RegisteredTool } from "../../../evidence/plugin.ts";
import { isObject, type JsonObject, shorten } from "../../../system/values.ts";
import { proxyHttp } from "../../../tap/mcp/http-proxy.ts";
import type { Listing } from "../../../tap/mcp/listing.ts";
import type { Proxy } from "../../../tap/mcp/proxy.ts";
import { guardReport, type ServerSetup } from "../../../tap/mcp/server-process.ts";
import { proxyStdio } from "../../../tap/mcp/stdio-proxy.ts";
import { Witness } from "../../../tap/mcp/witness.ts";
import type { HostEvidence, ModelCall, SessionPlan } from "../../session.ts";
import { evidenceAtRest } from "../plugins/evidence.ts";
import { danglingReferenceIn, flawOfServer, listedTools, type Loss, omissionOf } from "./losses.ts";
import type { McpSource } from "./source.ts";

export type ListedSource = McpSource & { server: { setup: ServerSetup; listing: Listing } };

/** Keys that the proxy sets, and those that belong to a client's own file or to a login that the kit does not have. */
const NOT_FOR_THE_HOST =
  /^(command|args|env|cwd|url|headers|transport|type|auth|oauth|disabled|autoApprove|alwaysAllow|timeout)$/;

/** One server behind a gateway: its own list of tools, held against what the gateway offers and passes on. */
export class ProxiedServer {
  readonly source: ListedSource;
  /** Its tools' own names, by those under which the host offers them. */
  readonly ownNames: Map<string, string>;
  readonly witness: Witness;
  proxy!: Proxy;
  readonly #allowsWrites: boolean;
  readonly #flaw: Loss | undefined;
  /** What the model saw of each tool, once it has looked. */
  readonly #offers = new Map<string, ModelEvidence>();

  static async start(
    source: ListedSource,
    offeredNames: Map<string, string>,
    plan: SessionPlan,
  ): Promise<ProxiedServer> {
    const server = new ProxiedServer(source, offeredNames, plan);
    const { setup } = source.server;
    server.proxy = await (setup.entry.command
      ? proxyStdio(setup, server.witness, () => server.#mayStart())
      : proxyHttp(setup, server.witness));
    return server;
  }

  private constructor(source: ListedSource, offeredNames: Map<string, string>, { run, madeUpCalls }: SessionPlan) {
    const { listing, entry } = source.server;
    this.source = source;
    this.ownNames = new Map(listedTools(listing).map(({ name }) => [offeredNames.get(name) ?? name, name]));
    this.witness = new Witness(run.settings.timeoutSeconds * 1000, (tool) => this.#listed(tool)?.outputSchema);
    this.#allowsWrites = madeUpCalls?.allowWrites ?? false;
    this.#flaw = flawOfServer(listing, entry);
  }

  /** Its entry in the gateway's config. Time limits and filters stay as the user has them. */
  hostEntry(): JsonObject {
    const kept = Object.entries(this.source.server.entry).filter(([key]) => !NOT_FOR_THE_HOST.test(key));
    return { ...Object.fromEntries(kept), ...this.proxy.entry };
  }

  noteOffers(calls: ModelCall[]): void {
    const own = calls.filter(({ name }) => this.ownNames.has(name)).map((call) => [call.name, call] as const);
    for (const [name, call] of own) this.#offers.set(name, call);
  }

  evidence(host: string, log: string[]): PluginEvidence {
    const { listing, entry, name } = this.source.server;
    const atRest = evidenceAtRest(this.source, undefined);
    const ownLog = log
      .filter((line) => line.includes(`server "${name}"`))
      .slice(0, 5)
      .map((line) => line.replace(/^\S*\d\d:\d\d:\d\d\S* /, ""));
    const names = [...this.ownNames];
    const omissions = names
      .filter(([offered]) => this.#offers.get(offered)?.offered === false)
      .map(([tool, own]): Omission => ({ tool, ...omissionOf(own, listing, entry, host) }));
    const tools = names
      .filter(([offered]) => !omissions.some(({ tool }) => tool === offered))
      .map(([offered, own]) => this.#registered(offered, own));
    const isLost = this.#isLost() && omissions.some(({ kind }) => kind === "dropped");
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
        reachedOutside: true,
      },
      omissions,
      log: ownLog,
    };
  }

  /** The proxy's part of the evidence for a call of the current turn. */
  observe({ name }: ModelCall): Partial<HostEvidence> {
    const { calls } = this.witness;
    const own = calls.filter(({ tool }) => tool === this.ownNames.get(name)?.trim());
    const [first] = own;
    const next = first && calls[calls.indexOf(first) + 1];
    const blockedSince = (time: number): string[] => guardReport(this.source.server.setup, time).blockedHosts;
    const later = next ? blockedSince(next.startedAt) : [];
    const since = first ? blockedSince(first.startedAt) : [];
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
      blockedHosts:
        first?.outcome?.kind === "returned" && !first.outcome.flagsError
          ? since.filter((host) => !later.includes(host))
          : since,
      wasCutOff: !first && calls.some(({ disruption }) => disruption?.kind === "server-ended"),
    };
  }

  isGuarded(): boolean {
    return guardReport(this.source.server.setup).isGuarded;
  }

  /** The host tries a failed server again in every turn. Once the cause is known, that would only start it in vain. */
  #mayStart(): boolean {
    return this.#offers.size > 0 ? !this.#isLost() : this.proxy.starts === 0 || !this.#flaw;
  }

  /** A lone tool that is dropped for a reason of its own does not make a lost server. */
  #isLost(): boolean {
    const { listing } = this.source.server;
    const hasOwnReason = (own: string): boolean => {
      const same = listedTools(listing).filter(({ name }) => name === own);
      return same.length > 1 || (isObject(same[0]?.execution) && same[0].execution.taskSupport === "required");
    };
    const isAnyOffered = [...this.#offers.values()].some(({ offered }) => offered);
    return (
      this.#offers.size === this.ownNames.size && !isAnyOffered && ![...this.ownNames.values()].every(hasOwnReason)
    );
  }

  #failure(log: string[]): PluginFailure {
    const { trouble, withheldVariables } = this.proxy;
    const withheld = withheldVariables.join(", ");
    const { cause, fix } =
      this.#flaw ??
      (trouble && withheld
        ? {
            cause: `OpenClaw does not pass it ${withheld}, and ${trouble}`,
            fix: `make the server start without ${withheld}`,
          }
        : {
            cause: trouble ?? shorten(log.at(-1) ?? "it offers none of its tools, and logs nothing", 400),
            fix: "correct what is named above; for a slow start, raise connectionTimeoutMs in the server's entry",
          });
    return { kind: "not-loaded", detail: cause, fix };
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
