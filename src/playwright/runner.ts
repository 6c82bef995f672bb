import { createHash, randomUUID } from "node:crypto";
import { routeOf } from "../evidence/exchange.ts";
import { describeMisfit } from "../wording/request.ts";
import { misfitOf } from "./misfit.ts";
import { isHostDown } from "../engine/recovery.ts";
import { offeredName, registeredTool } from "../evidence/subject.ts";
import { agentsSchema, pluginConfigSchema, settingsOfTool } from "../settings/schema.ts";
import type { AuditRow, CallEvidence } from "../evidence/call.ts";
import type { Secret } from "../evidence/spellings.ts";
import { ensureSetup, type SetupChange } from "../engine/change.ts";
import { judgeAgainst, redact, subjectsOf } from "../engine/judging.ts";
import { describeEnd } from "../engine/supervise.ts";
import type { Turn, TurnRequest } from "../engine/turn.ts";
import { assertHealthy } from "../engine/health.ts";
import { validate } from "../settings/validate.ts";
import type { Driver } from "../engine/driver.ts";
import { setupOf } from "../engine/stack.ts";
import { KitError, messageOf, UsageError } from "../system/errors.ts";
import { withoutRunnerCommands } from "../system/runner-commands.ts";
import { quoted } from "../system/values.ts";
import { createQueue } from "../system/waiting.ts";
import { readIn, writeIn } from "../system/workspace.ts";
import { wordingOf } from "../wording/hosts/index.ts";
import { callForTest } from "./call.ts";
import { firedHooks, sendChatTurn, sendToHandler } from "./handler-calls.ts";
import { TestResults } from "./test-results.ts";
import type {
  Answer,
  Call,
  FiredHook,
  GatewayAddress,
  HandlerCall,
  HandlerOrder,
  ProbeOrder,
  RunFacts,
  TestOutcome,
} from "./protocol.ts";
import { Relays } from "./relays.ts";
import type { Suite } from "./start.ts";

/** Serves the workers from one stack. Turns gain nothing from running at once, so they and config changes queue. */
export class Runner {
  /** Why no more probes can run. */
  breakdown: Error | undefined;
  readonly suite: Suite;
  /** It never fails. What kept the stack from getting ready is the `breakdown`. */
  readonly ready: Promise<void>;
  readonly #stack: Driver;
  readonly results = new TestResults();
  readonly #queue = createQueue();
  readonly #relays = new Relays();
  /** Sessions' names and audit rows of an earlier run on the same stack are not this one's. */
  readonly #salt = randomUUID();
  #lastEarlierRow = 0;

  /** Nothing else is done on the stack until it is `ready`. */
  constructor(suite: Suite, ready?: Promise<void>) {
    this.suite = suite;
    this.#stack = suite.stack;
    const prepare = async (): Promise<void> => {
      await ready;
      const { database, runId } = this.#stack.resources;
      this.#lastEarlierRow = (await database.log.rows(runId)).at(-1)?.id ?? 0;
    };
    this.ready = this.#queue(async () => ready && prepare()).catch((error: unknown) => void this.#fail(error));
  }

  async facts(): Promise<RunFacts> {
    const { workspace, services, secrets } = this.#stack.resources;
    return { workspace, services: services.addresses, supplied: secrets.values() };
  }

  async address(): Promise<GatewayAddress> {
    await this.ready;
    const { url = "", token = "" } = this.#stack.session.address ?? {};
    return { url, token, version: this.#stack.facts.version };
  }

  async secrets(): Promise<Secret[]> {
    return this.#stack.resources.secrets.list();
  }

  async probe(order: ProbeOrder): Promise<Answer<Call>> {
    await this.ready;
    const request = this.#turnFor(order);
    return this.#probe(order.attempt, async () => {
      const turn = await this.#stack.runTurn(request);
      return this.#judge(order, turn, turn.end.kind === "replied" ? await firedHooks(this.#stack, true) : []);
    });
  }

  async probeHandler({ request, attempt, agent, session }: HandlerOrder): Promise<Answer<HandlerCall>> {
    this.#assertAgent(agent);
    const way = { agent, conversation: conversationOf(this.#salt + attempt, session) };
    const send = async (): Promise<HandlerCall> => {
      if (request.kind === "chat") return sendChatTurn(this.#stack, way);
      const { call, owner, endedHost } = await sendToHandler(
        this.#stack,
        request.kind === "command" ? { ...request, ...way } : request,
      );
      if (owner)
        this.results.of(attempt).lastHandler = {
          plugin: owner.plugin,
          handler: { kind: owner.handler.kind, name: owner.handler.name },
        };
      if (endedHost)
        this.#breakDown(new Error(`Earlier, ${call.sent} took ${wordingOf(this.#stack.facts).process} down.`));
      return call;
    };
    return this.#probe(attempt, async () => {
      const call = await send();
      return { call, evidence: JSON.stringify(redact(this.#stack, call), null, 2) };
    });
  }

  /** Resolves when the relayed probe's turn has come. */
  takeMessage(relay: string): Promise<string> {
    return this.#relays.takeMessage(relay);
  }

  async giveReply(relay: string, reply: string): Promise<void> {
    this.#relays.giveReply(relay, reply);
  }

  /** Ends the open turn of a test whose `via` has thrown or never returned. */
  async failVia(attempt: string): Promise<void> {
    this.results.of(attempt).hasFailedVia = true;
    this.#relays.abandon(attempt);
  }

  async endTest(outcome: TestOutcome): Promise<void> {
    if (this.#relays.hasOpenTurn(outcome.attempt)) await this.failVia(outcome.attempt);
    // A part of the stack that fails after the probe fails the test's own assertions.
    if (outcome.failure !== undefined && !this.breakdown)
      await assertHealthy(this.#stack).catch((error: unknown) => this.#breakDown(this.#shown(error)));
    if (outcome.failure !== undefined && this.breakdown instanceof KitError)
      this.results.spoil(outcome.attempt, this.breakdown.message);
    // A hook that uses a fixture has a teardown of its own.
    const seen = this.results.of(outcome.attempt);
    if (seen.atTeardown?.failure === undefined) seen.atTeardown = outcome;
  }

  async ensure({ agents = {}, pluginConfig = {} }: SetupChange): Promise<"found" | "created"> {
    const change = {
      agents: validate(agentsSchema, agents, "gateway.ensure"),
      pluginConfig: validate(pluginConfigSchema, pluginConfig, "gateway.ensure"),
    };
    this.#stack.resources.secrets.add("pluginConfig", change.pluginConfig);
    return this.#onStack(() => ensureSetup(this.#stack, change));
  }

  async readFile(path: string): Promise<string | undefined> {
    return this.#queue(
      () => this.#stack.session.workspace?.read(path) ?? readIn(this.#stack.resources.workspace, path),
    );
  }

  async writeFile(path: string, text: string): Promise<void> {
    await this.#queue(
      () => this.#stack.session.workspace?.write(path, text) ?? writeIn(this.#stack.resources.workspace, path, text),
    );
  }

  auditRows(): Promise<AuditRow[]> {
    const { database, runId } = this.#stack.resources;
    return this.#queue(() => database.log.rows(runId, this.#lastEarlierRow)).catch((error: unknown) => {
      throw this.#fail(error);
    });
  }

  async log(): Promise<string> {
    return redact(this.#stack, this.#stack.session.log().join("\n"));
  }

  /** Once a part of the stack has failed, every later probe fails at once with that cause. */
  #onStack<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.#queue(async () => {
      if (this.breakdown) throw this.breakdown;
      return work().catch((error: unknown) => {
        throw error instanceof UsageError ? this.#shown(error) : this.#fail(error);
      });
    });
  }

  #fail(error: unknown): Error {
    const failure = this.#shown(error);
    this.results.problems.add(failure.message);
    this.#breakDown(failure);
    return failure;
  }

  /** The next run gets a new host, unless the user has a mistake to mend first. */
  #breakDown(cause: Error): void {
    if (!(this.breakdown instanceof KitError)) this.breakdown = cause;
    this.#stack.isSpoilt ||= !(cause instanceof UsageError);
  }

  #shown(error: unknown): Error {
    const message = redact(this.#stack, messageOf(error));
    return error instanceof UsageError ? new UsageError(message) : new KitError(message);
  }

  #turnFor({ call, form, agent, session: name, attempt, relay }: ProbeOrder): TurnRequest {
    const { session, resources, facts, forms } = this.#stack;
    this.#assertAgent(agent);
    assertKnown("form", form, forms, `${facts.label} has no other.`);
    if ("trigger" in call)
      assertKnown(
        "trigger",
        call.trigger,
        Object.keys(resources.settings.triggers),
        "Add it to triggers in the settings.",
      );
    return {
      ...("trigger" in call
        ? { message: call.trigger }
        : { calls: [{ ...call, tool: offeredName(session.plugins(), call.tool) }] }),
      form: form ?? forms[0],
      via: relay === undefined ? undefined : (message) => this.#relays.send(relay, message),
      agent,
      conversation: conversationOf(this.#salt + attempt, name),
    };
  }

  async #probe<Sent>(attempt: string, send: () => Promise<Answer<Sent>>): Promise<Answer<Sent>> {
    try {
      return await this.#onStack(async () => {
        const answer = await send();
        const [fault = answer.fault] = await this.#stack.resources.services.unknownRequests();
        return { ...answer, fault: fault && withoutRunnerCommands(redact(this.#stack, fault)) };
      });
    } catch (error) {
      // That a failed `via` has cut its turn short is no second problem.
      const isCutShort = error instanceof UsageError && this.results.of(attempt).hasFailedVia;
      if (!isCutShort) this.results.spoil(attempt, messageOf(error));
      throw error;
    }
  }

  #assertAgent(agent: string | undefined): void {
    const known = Object.keys(setupOf(this.#stack).agents);
    assertKnown("agent", agent, known, "Add it to the settings, or call gateway.ensure first.");
  }

  #judge({ attempt, relay }: ProbeOrder, { calls: [call], requests, end }: Turn, hooks: FiredHook[]): Answer<Call> {
    // A page that fails spoils its own test, and says nothing about the stack or the tool.
    if (relay !== undefined && end.kind === "replied" && !(call && "text" in (requests.at(-1)?.answer ?? {})))
      throw new UsageError("The test's `via` ended before the agent had answered its message.");
    if (!call || (end.kind !== "replied" && !call.disruption)) throw new KitError(describeEnd(end));
    if (isHostDown(end))
      this.#breakDown(new Error(`An earlier call to ${call.tool} took ${wordingOf(this.#stack.facts).process} down.`));
    const subjects = subjectsOf(this.#stack, true);
    const judged = judgeAgainst(subjects, call);
    this.results.of(attempt).calls.push(judged);
    const plugin = subjects.find((subject) => subject.plugin.id === judged.plugin)?.plugin;
    const isExempt =
      plugin &&
      settingsOfTool(this.#stack.resources.settings.tools, plugin, call.tool).exempt?.["parameter-undeclared"];
    const misfit = plugin && !isExempt ? misfitOf(call.args, registeredTool(plugin, call.tool)?.schema) : undefined;

    const redacted = redact(this.#stack, { ...judged, modelRequests: requests });
    return {
      call: callForTest(judged, redacted, hooks, misfit),
      evidence: JSON.stringify(redacted, null, 2),
      fault: faultOfMock(call),
    };
  }
}

/** A probe that passes on an answer which the real service never gives proves nothing. */
function faultOfMock({ requests }: CallEvidence): string | undefined {
  const request = requests.find(({ answer }) => answer?.misfits?.length);
  const said = request?.answer?.misfits?.slice(0, 5).map((each) => describeMisfit(each, JSON.stringify(each.value)));
  return request && `The mock's answer to ${routeOf(request)} does not fit the API's description: ${said?.join("; ")}.`;
}

function assertKnown(kind: string, name: string | undefined, known: string[], advice: string): void {
  if (name !== undefined && !known.includes(name))
    throw new UsageError(`There is no ${kind} "${name}", only ${quoted(known) || "none"}. ${advice}`);
}

/** A session's name holds within one test, so that repeats and other tests do not share it. */
function conversationOf(attempt: string, name: string | undefined): string | undefined {
  return name && createHash("sha256").update(`${attempt} ${name}`).digest("hex").slice(0, 16);
}
