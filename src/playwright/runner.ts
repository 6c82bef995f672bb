import { createHash, randomUUID } from "node:crypto";
import { isHostDown } from "../engine/recovery.ts";
import { offeredName } from "../evidence/subject.ts";
import { agentsSchema, pluginConfigSchema } from "../settings/schema.ts";
import type { AuditRow } from "../evidence/call.ts";
import type { Secret } from "../evidence/spellings.ts";
import { ensureSetup, type SetupChange, useForm } from "../engine/change.ts";
import { type FaultyTurn, runFaultyTurn } from "../engine/fault.ts";
import { lookAt, untilAsGranted } from "../engine/look.ts";
import { type ModelFault, modelFault } from "../model/faults.ts";
import { redact } from "../engine/judging.ts";
import type { TurnRequest } from "../engine/turn.ts";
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
import { judgeTurn } from "./call.ts";
import { sendToHandler } from "./handler-calls.ts";
import { TestResults } from "./test-results.ts";
import type {
  Answer,
  Call,
  GatewayAddress,
  HandlerCall,
  HandlerProbe,
  ProbeOrder,
  RunFacts,
  TestOutcome,
  TurnOrder,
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
  #isClosed = false;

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

  /** The kit is about to stop the session, so whatever that breaks off is no problem of the run's. */
  close(): void {
    this.#isClosed = true;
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
    const { triggers } = this.#stack.resources.settings;
    const { call } = order;
    if ("trigger" in call)
      assertKnown("trigger", call.trigger, Object.keys(triggers), "Add it to triggers in the settings.");
    return this.#probe(order, async (way) => {
      const { tool } = "trigger" in call ? (triggers[call.trigger] ?? { tool: "" }) : call;
      await untilAsGranted(this.#stack, tool, order.agent);
      const sent =
        "trigger" in call ? { message: call.trigger } : { calls: [{ ...call, tool: this.#offeredName(tool) }] };
      const turn = await this.#stack.runTurn({ ...way, ...sent });
      const { judged, answer } = await judgeTurn(this.#stack, turn, order.relay !== undefined);
      if (isHostDown(turn.end)) this.#wentDown(`An earlier call to ${judged.evidence.tool}`);
      this.results.of(order.attempt).calls.push(judged);
      return answer;
    });
  }

  probeOffer(order: TurnOrder & { tool: string }): Promise<Answer<boolean>> {
    return this.#probe(order, async (way) => {
      const tool = this.#offeredName(order.tool);
      await useForm(this.#stack, way.form);
      await untilAsGranted(this.#stack, tool, order.agent);
      const { calls, requests } = await lookAt(this.#stack, [tool], way);
      return { call: calls.some(({ model }) => model.offered), evidence: this.#evidence(requests) };
    });
  }

  async probeFault(order: TurnOrder & { fault: ModelFault }): Promise<Answer<FaultyTurn>> {
    const fault = validate(modelFault, order.fault, "probe.fault");
    return this.#probe(order, async (way) => {
      const call = await runFaultyTurn(this.#stack, fault, way);
      return { call, evidence: this.#evidence(call) };
    });
  }

  probeHandler({ request, ...order }: TurnOrder & { request: HandlerProbe }): Promise<Answer<HandlerCall>> {
    return this.#probe(order, async ({ agent, conversation }) => {
      const { call, owner, endedHost } = await sendToHandler(this.#stack, request, { agent, conversation });
      if (owner) this.results.of(order.attempt).lastHandler = owner;
      if (endedHost) this.#wentDown(`Earlier, ${call.sent}`);
      return { call, evidence: this.#evidence(call) };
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

  async auditRows(): Promise<AuditRow[]> {
    if (this.#stack.facts.isApp) throw new UsageError("An app keeps its own audit log. A call's row is in call.audit.");
    const { database, runId } = this.#stack.resources;
    const rows = await this.#queue(() => database.log.rows(runId)).catch((error: unknown) => {
      throw this.#fail(error);
    });
    // The control tool's call at the boot counts for every run on that host.
    const control = `tool.${this.#stack.facts.controlTool}`;
    return rows.filter(({ id, eventType }) => id > this.#lastEarlierRow || eventType === control);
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
    if (this.#isClosed) return failure;
    this.results.problems.add(failure.message);
    this.#breakDown(failure);
    return failure;
  }

  /** The next run gets a new host, unless the user has a mistake to mend first. */
  #breakDown(cause: Error): void {
    if (!(this.breakdown instanceof KitError)) this.breakdown = cause;
    this.#stack.isSpoilt ||= !(cause instanceof UsageError);
  }

  #wentDown(culprit: string): void {
    this.#breakDown(new Error(`${culprit} took ${wordingOf(this.#stack.facts).process} down.`));
  }

  #shown(error: unknown): Error {
    const message = redact(this.#stack, messageOf(error));
    return error instanceof UsageError ? new UsageError(message) : new KitError(message);
  }

  #wayOf({ form, agent, session, attempt, relay }: TurnOrder): TurnRequest {
    const { facts, forms } = this.#stack;
    const agents = Object.keys(setupOf(this.#stack).agents);
    assertKnown("agent", agent, agents, "Add it to the settings, or call gateway.ensure first.");
    assertKnown("form", form, forms, `${facts.label} has no other.`);
    return {
      form: form ?? forms[0],
      via: relay === undefined ? undefined : (message) => this.#relays.send(relay, message),
      agent,
      conversation: conversationOf(this.#salt + attempt, session),
    };
  }

  #offeredName(tool: string): string {
    return offeredName(this.#stack.session.plugins(), tool);
  }

  #evidence(data: unknown): string {
    return JSON.stringify(redact(this.#stack, data), null, 2);
  }

  async #probe<Sent>(order: TurnOrder, send: (way: TurnRequest) => Promise<Answer<Sent>>): Promise<Answer<Sent>> {
    await this.ready;
    const [{ attempt }, way] = [order, this.#wayOf(order)];
    try {
      return await this.#onStack(async () => {
        const answer = await send(way);
        const [fault = answer.fault] = await this.#stack.resources.services.unknownRequests();
        return { ...answer, fault: fault && withoutRunnerCommands(redact(this.#stack, fault)) };
      });
    } catch (error) {
      // That a failed `via` has cut its turn short is no second problem.
      const isCutShort = error instanceof UsageError && this.results.of(attempt).hasFailedVia;
      if (!isCutShort && !this.#isClosed) this.results.spoil(attempt, messageOf(error));
      throw error;
    }
  }
}

function assertKnown(kind: string, name: string | undefined, known: string[], advice: string): void {
  if (name !== undefined && !known.includes(name))
    throw new UsageError(`There is no ${kind} "${name}", only ${quoted(known) || "none"}. ${advice}`);
}

/** A session's name holds within one test, so that repeats and other tests do not share it. */
function conversationOf(attempt: string, name: string | undefined): string | undefined {
  return name && createHash("sha256").update(`${attempt} ${name}`).digest("hex").slice(0, 16);
}
