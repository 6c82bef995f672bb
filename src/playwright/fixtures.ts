import { randomUUID } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { posix } from "node:path";
import { test as base, type TestInfo } from "@playwright/test";
import type { AuditRow } from "../evidence/call.ts";
import type { Form } from "../evidence/forms.ts";
import type { SetupChange } from "../engine/change.ts";
import type { FaultyTurn } from "../engine/fault.ts";
import type { ModelFault } from "../model/faults.ts";
import type { ServiceAddress } from "../engine/services.ts";
import {
  type Answer,
  attemptOf,
  type Call,
  type GatewayAddress,
  type HandlerCall,
  type HandlerProbe,
  PROBE_STEP,
  type ProbeOrder,
  type RunFacts,
  type TurnOrder,
} from "./protocol.ts";
import { takeRejectedCall } from "./rejections.ts";
import { askAsProject, askRunner } from "./rpc.ts";
import { learnSecrets, redactWorkerOutput } from "./worker-output.ts";

export interface ProbeOptions {
  /** The way by which calls reach their tools. Default: the release's own. */
  form: Form | undefined;
}

export interface CallOptions {
  /** Default: the first agent of the settings. */
  agent?: string;
  /** Calls of one test that name the same session share its history. Default: a new session. */
  session?: string;
  /** Takes the message to the agent in place of the gateway's API, as through a chat page, and gives the reply. */
  via?: (message: string) => Promise<string>;
}

export interface Probe {
  /** Has the model call one tool in one turn. It resolves whatever became of the call; the matchers judge it. */
  (tool: string, args?: Record<string, unknown>, options?: CallOptions): Promise<Call>;
  /** Sends a named trigger of the settings as the user's message. */
  trigger(name: string, options?: CallOptions): Promise<Call>;
  /** Whether the agent's model is offered a tool, built-in or not. The tool is not called. */
  isOffered(tool: string, options?: CallOptions): Promise<boolean>;
  /**
   * Sends a message on which the model fails, and tells what the user got.
   *
   * @example
   * const turn = await probe.fault("rate-limit");
   * expect(turn.reply).toContain("Try again in a minute");
   */
  fault(kind: ModelFault["kind"], options?: CallOptions & Omit<ModelFault, "kind">): Promise<FaultyTurn>;
  /**
   * Sends a slash command as a person would type it.
   *
   * @example
   * const sent = await probe.command("/weather Oslo");
   * expect(sent).toHaveDispatched();
   * expect(sent.reply).toContain("Oslo");
   */
  command(text: string, options?: ChatOptions): Promise<HandlerCall>;
  /** Sends a chat message on which the model calls the kit's own tool, which fires the hooks of a message and a turn. */
  chat(options?: ChatOptions): Promise<HandlerCall>;
  /** Requests a path of the gateway, with its token. A body that is not a string is sent as JSON. */
  route(
    path: string,
    options?: { method?: string; body?: unknown; headers?: Record<string, string> },
  ): Promise<HandlerCall>;
  /** Calls a gateway method. */
  method(name: string, params?: Record<string, unknown>): Promise<HandlerCall>;
  /**
   * Has the host use a channel, a provider, an engine or a CLI command, named as in a report.
   *
   * @example
   * expect(await probe.handler("search attic", "lamps")).toHaveDispatched();
   * expect(await probe.handler("channel pager/send", { to: "42", text: "Hello" })).toHaveDispatched();
   */
  handler(label: string, input?: string | Record<string, unknown>): Promise<HandlerCall>;
}

type ChatOptions = Pick<CallOptions, "agent" | "session">;

/** The folder that `pluginConfig` gets as `workspace`. It is reached through the gateway, wherever that runs. */
export interface Workspace {
  /** The absolute path as plugins see it. */
  path(...parts: string[]): string;
  write(path: string, text: string): Promise<void>;
  /** `undefined` if there is no such file. */
  read(path: string): Promise<string | undefined>;
}

export interface RunningGateway extends GatewayAddress {
  /** Adds agents and plugin settings for the rest of the run, unless the gateway has them already. */
  ensure(change: SetupChange): Promise<"found" | "created">;
  /** This run's rows of `audit_log`. */
  auditRows(): Promise<AuditRow[]>;
}

interface Fixtures {
  probe: Probe;
  gateway: RunningGateway;
  workspace: Workspace;
  services: Record<string, ServiceAddress>;
  /** A value of yours by the name that reports give its source, such as `tools.crm_find.args.name`. */
  supplied: <Value extends string | number = string>(source: string) => Value;
}

/**
 * Playwright's `test`, with the fixtures `probe`, `gateway`, `workspace`, `services` and `supplied`.
 *
 * @example
 * test("crm_find finds a contact", async ({ probe }) => {
 *   const call = await probe("crm_find", { name: "Acme" });
 *   expect(call).toHaveDispatched();
 *   expect(call.reply).toContain("Acme Ltd");
 * });
 */
export const test = base.extend<ProbeOptions & Fixtures & { _attempt: string }, { _run: RunFacts }>({
  form: [undefined, { option: true }],

  _run: [
    async ({}, use, { project }) => {
      askAsProject(project.name);
      await redactWorkerOutput(project.outputDir);
      await use(await askRunner("facts"));
    },
    { scope: "worker", auto: true, box: true },
  ],

  _attempt: [
    async ({}, use, testInfo) => {
      askAsProject(testInfo.project.name);
      const attempt = attemptOf(testInfo.testId, testInfo.retry);
      await use(attempt);
      await tellOfTeardown(attempt, testInfo);
    },
    { auto: true, box: true },
  ],

  probe: [
    async ({ _attempt: attempt, form }, use, testInfo) => {
      const turn = <Sent>(
        title: string,
        { agent, session, via }: CallOptions,
        ask: (order: TurnOrder) => Promise<Answer<Sent>>,
      ): Promise<Sent> => {
        const order = { attempt, testId: testInfo.testId, form, agent, session };
        return probeStep(title, testInfo, () =>
          via ? probeVia(via, order, ask, testInfo) : offTheClock(testInfo, () => ask(order)),
        );
      };
      const run = (name: string, call: ProbeOrder["call"], options: CallOptions = {}): Promise<Call> =>
        turn(name, options, (order) => askRunner("probe", { ...order, call }));
      const send = (title: string, request: HandlerProbe, { agent, session }: ChatOptions = {}): Promise<HandlerCall> =>
        turn(title, { agent, session }, (order) => askRunner("probeHandler", { ...order, request }));
      const others: Pick<Probe, keyof Probe> = {
        trigger: (name, options) => run(name, { trigger: name }, options),
        isOffered: (tool, options = {}) =>
          turn(`the offer of ${tool}`, options, (order) => askRunner("probeOffer", { ...order, tool })),
        fault: (kind, { agent, session, via, ...details } = {}) =>
          turn(`the model's ${kind}`, { agent, session, via }, (order) =>
            askRunner("probeFault", { ...order, fault: { ...details, kind } }),
          ),
        command: (text, options) => send(text.split(/\s/)[0] ?? "", { kind: "command", text }, options),
        chat: (options) => send("a chat", { kind: "chat" }, options),
        route: (path, { body, headers, method = body === undefined ? "GET" : "POST" } = {}) =>
          send(path.split("?")[0] ?? "", { kind: "route", path, method, body, headers }),
        method: (name, params = {}) => send(name, { kind: "method", name, params }),
        handler: (label, input) => send(label, { kind: "job", label, input }),
      };
      await use(
        Object.assign((tool: string, args = {}, options?: CallOptions) => run(tool, { tool, args }, options), others),
      );
    },
    { box: true },
  ],

  gateway: [
    async ({}, use, testInfo) => {
      // A gateway that was started again for this run has another address.
      const address = await offTheClock(testInfo, () => askRunner("address"));
      await use({
        ...address,
        ensure: (change) => offTheClock(testInfo, () => askRunner("ensure", change).finally(learnSecrets)),
        auditRows: () => offTheClock(testInfo, () => askRunner("auditRows")),
      });
    },
    { box: true },
  ],

  workspace: [
    ({ _run }, use, testInfo) =>
      use({
        path: (...parts) => posix.join(_run.workspace, ...parts),
        write: (path, text) => offTheClock(testInfo, () => askRunner("writeFile", path, text)),
        read: (path) => offTheClock(testInfo, () => askRunner("readFile", path)),
      }),
    { box: true },
  ],

  services: [({ _run }, use) => use(_run.services), { box: true }],

  supplied: [
    ({ _run: { supplied } }, use) =>
      use(<Value>(source: string): Value => {
        if (Object.hasOwn(supplied, source)) return supplied[source] as Value;
        throw new Error(`The settings and the environment have no text or number at ${JSON.stringify(source)}.`);
      }),
    { box: true },
  ],
});

function probeStep<Sent>(title: string, testInfo: TestInfo, ask: () => Promise<Answer<Sent>>): Promise<Sent> {
  const body = async (): Promise<Sent> => {
    const { call, evidence, fault } = await ask();
    await learnSecrets();
    await testInfo.attach(`evidence of ${title}`, { body: evidence, contentType: "application/json" });
    if (fault) throw new Error(fault);
    return call;
  };
  return base.step(PROBE_STEP + title, body, { box: true });
}

/** The turn holds the runner's queue, so it is ended whatever becomes of `via`. */
async function probeVia<Sent>(
  via: NonNullable<CallOptions["via"]>,
  order: TurnOrder,
  ask: (order: TurnOrder) => Promise<Answer<Sent>>,
  testInfo: TestInfo,
): Promise<Answer<Sent>> {
  const relay = `${order.attempt} ${randomUUID()}`;
  const answer = ask({ ...order, relay });
  const message = await offTheClock(testInfo, () => Promise.race([askRunner("takeMessage", relay), answer]));
  if (typeof message !== "string") return message;
  try {
    await askRunner("giveReply", relay, await via(message));
  } catch (error) {
    await Promise.allSettled([askRunner("failVia", order.attempt), answer]);
    throw error;
  }
  return offTheClock(testInfo, () => answer);
}

const QUEUE_ALLOWANCE_MS = 3_600_000;

/** Time spent in the runner's queue is no test's fault, and the runner has time limits of its own. */
async function offTheClock<Result>(testInfo: TestInfo, work: () => Promise<Result>): Promise<Result> {
  if (testInfo.timeout === 0) return work();
  const [startedAt, before] = [Date.now(), testInfo.timeout];
  testInfo.setTimeout(before + QUEUE_ALLOWANCE_MS);
  // In `beforeAll` that sets the hook's limit, while `timeout` goes on showing the test's.
  const added = testInfo.timeout - before;
  try {
    return await work();
  } finally {
    testInfo.setTimeout(testInfo.timeout - added + Date.now() - startedAt);
  }
}

async function tellOfTeardown(attempt: string, testInfo: TestInfo): Promise<void> {
  const { testId, status, errors } = testInfo;
  if (status === "interrupted") return;
  const failed = status !== "passed" && status !== "skipped";
  const failure = failed ? (errors[0]?.message ?? String(status)) : undefined;
  const rejectedCall = takeRejectedCall(failure);
  await askRunner("endTest", { attempt, testId, failure, rejectedCall });
  const log = failed && (await askRunner("log"));
  if (!log) return;
  const path = testInfo.outputPath("gateway.log");
  await writeFile(path, log);
  testInfo.attachments.push({ name: "gateway log", path, contentType: "text/plain" });
}
