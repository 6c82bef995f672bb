import { join } from "node:path";
import { z } from "zod";
import { type HandlerName, handlerLabel, isDropped, jobKinds } from "../../../evidence/handler.ts";
import { writeJson } from "../../../system/files.ts";
import { groupBy } from "../../../system/group-by.ts";
import type { HandlerOrders } from "../../../tap/node/handler-events.ts";
import type { FiredHook, HandlerReply, HandlerRequest, Handlers, PluginHook } from "../../handlers.ts";
import { askRecorder } from "../client.ts";
import { callMethod } from "../rpc.ts";
import { answerOf, lostFromPrompt, textNotIn } from "./answers.ts";
import { noteHoldings } from "./holdings.ts";
import { CHAT_HOOKS, COMMAND_HOOKS, LATE_HOOKS, START_HOOKS, STOP_HOOKS } from "./hooks.ts";
import { select, sendJob } from "./jobs.ts";
import { LATE_MS, type Ledger, type Target } from "./ledger.ts";
import { GUARD_KINDS, mutesIn } from "./mutes.ts";
import { mayWantArguments, noteHeededArguments, type PlainRequest, send, targetOf } from "./sending.ts";
import { placeInPrompt } from "./skills.ts";

const hookStatus = z.object({ hooks: z.array(z.object({ unknownEvents: z.array(z.string()).default([]) })) });

const MADE_UP_ARGUMENTS = "probe-text";
/** The host stops its channels, services and stores one after another. */
const SHUTDOWN_ALLOWANCE_MS = 30_000;
const STATUS_DEADLINE_MS = 120_000;

export class GatewayHandlers implements Handlers {
  readonly ledger: Ledger;
  /** The kit has asked the gateway to stop, so that signal is none from outside. */
  isShuttingDown = false;
  readonly #ordersFile: string;
  #suspected: PluginHook[] = [];
  #latest: Target | undefined;

  constructor(ledger: Ledger, ordersFile: string) {
    this.ledger = ledger;
    this.#ordersFile = ordersFile;
    this.#writeOrders();
  }

  /** Only a turn that ran a tool to its end, with no hook on trial, has fired every hook of a turn. */
  noteWholeTurn(): void {
    if (this.#suspected.length > 0) return;
    for (const staged of this.ledger.deployment.staged) this.ledger.memoryOf(staged).sawTurn = true;
  }

  noteChat(): void {
    for (const staged of this.ledger.deployment.staged) this.ledger.memoryOf(staged).sawChat = true;
  }

  notePrompt(input: string): void {
    const { ledger } = this;
    const allFolders = ledger.deployment.staged.map(({ folder }) => folder);
    for (const staged of ledger.deployment.staged) {
      const { skills } = ledger.memoryOf(staged);
      const places = { folder: staged.folder, home: join(ledger.deployment.folder, "home"), allFolders };
      for (const [skill, place] of skills) skills.set(skill, place ?? placeInPrompt(skill, input, places));
      for (const run of ledger.recent().filter((each) => each.instance === staged.instance)) {
        const answer = run.result && answerOf(run.result);
        const lost = answer && run.kind === "hook" && lostFromPrompt(run.name, answer, input);
        if (lost) ledger.note(staged, run, { lost });
        const text = answer && run.kind !== "hook" && textNotIn(input, answer);
        const undelivered = `a prompt without "${text}". A plugin's context engine decides what is in there.`;
        if (text) ledger.note(staged, run, { undelivered });
      }
    }
  }

  suspects(): PluginHook[] {
    const hooks = this.ledger.recent().flatMap(({ kind, name, instance, result }) => {
      const plugin = this.ledger.deployment.sourceOf(instance)?.id;
      const didNothing = result?.outcome?.kind === "returned" && Object.keys(result.outcome.fields).length === 0;
      return GUARD_KINDS.includes(kind) && plugin !== undefined && !didNothing ? { plugin, kind, name } : [];
    });
    return groupBy(hooks, (hook) => hook).map(([first]) => first);
  }

  mute(hooks: PluginHook[]): void {
    this.#suspected = hooks;
    this.#writeOrders();
  }

  blame(hooks: (PluginHook & { problem: string })[]): void {
    for (const { plugin, kind, name, problem } of hooks)
      this.ledger.note(this.ledger.stagedAs(plugin), { kind, name }, { blocks: problem });
    this.mute([]);
  }

  async fired(wasTurn: boolean): Promise<FiredHook[]> {
    const { ledger } = this;
    const late = wasTurn ? this.#hooksNamed(LATE_HOOKS).filter(({ handler }) => handler.runs.length > 0) : [];
    await ledger.until(() => late.every((hook) => ledger.recent(hook).length > 0), LATE_MS);
    await ledger.until(() => ledger.recent().every(({ result }) => result));
    const names = new Set(ledger.recent().map(handlerLabel));
    return ledger
      .find((shape) => shape.kind === "hook" && names.has(handlerLabel(shape)))
      .flatMap((hook) => {
        const runs = ledger.recent(hook).flatMap(({ result }) => result ?? []);
        return runs.length > 0 ? { plugin: hook.staged.source.id, handler: { ...hook.handler, runs } } : [];
      });
  }

  async send(request: HandlerRequest): Promise<HandlerReply> {
    const { ledger } = this;
    const target = (this.#latest = targetOf(ledger, request));
    if (request.kind === "job") return target ? this.#sendJob(request, target) : { text: "" };
    let reply = await this.#sendOnce(request);
    if (request.kind !== "command" || !target || !ledger.isCheck || ledger.isDown()) return reply;

    // Another plugin's hook may have claimed the message, which says nothing about this command.
    const claimants = this.suspects().filter(({ plugin }) => plugin !== target.staged.source.id);
    const isClaimed = ledger.recent(target).length === 0 && claimants.length > 0;
    this.#suspected = isClaimed ? claimants : [];
    if (isClaimed) reply = await this.#sendOnce(request);
    if (request.mayVary && mayWantArguments(ledger, target))
      noteHeededArguments(ledger, target, reply, await this.#sendOnce(request, MADE_UP_ARGUMENTS));
    this.mute([]);
    return reply;
  }

  unfired(): ReturnType<Handlers["unfired"]> {
    const isAwaited = (names: string[]): boolean =>
      this.#unrun(names).some(({ staged }) => !this.ledger.memoryOf(staged).sawChat);
    const commands = Object.keys(COMMAND_HOOKS).filter((command) => isAwaited(COMMAND_HOOKS[command] ?? []));
    return { needsChat: commands.length > 0 || isAwaited(CHAT_HOOKS), commands };
  }

  unsent(plugin: string): ReturnType<Handlers["unsent"]> {
    const { ledger } = this;
    const staged = ledger.stagedAs(plugin);
    if (!staged) return [];
    const { seen } = ledger.memoryOf(staged);
    return (ledger.evidenceOf(staged).handlers ?? [])
      .filter((handler) => ["command", "route", "method", ...jobKinds].includes(handler.kind) && !isDropped(handler))
      .filter(({ kind, name }) => kind !== "channel" || !name.endsWith("/receive"))
      .filter((handler) => !seen.get(handlerLabel(handler))?.sent)
      .map(({ kind, name }) => ({
        kind,
        name,
        acceptsArgs: ledger.shapesOf(staged, { kind, name }).some(({ acceptsArgs }) => acceptsArgs),
      }));
  }

  withhold(plugin: string, handler: HandlerName, reason: string): void {
    this.ledger.note(this.ledger.stagedAs(plugin), handler, { sent: { withheld: reason } });
  }

  mayDiffer(plugin: string): boolean {
    const staged = this.ledger.stagedAs(plugin);
    const { shapes = [], readMode = false } = staged ? this.ledger.tap.handlers().of(staged.instance) : {};
    return readMode || shapes.some(({ kind, name }) => kind === "service" || name === "gateway_start");
  }

  async compareCopies(plugin: string): Promise<void> {
    const instance = this.ledger.stagedAs(plugin)?.instance ?? "";
    await askRecorder(this.ledger.address, { action: "compareCopies", instance });
  }

  takeStock(): Promise<void> {
    return noteHoldings(this.ledger);
  }

  async untilSettled(): Promise<void> {
    await select(this.ledger, {});
    await this.#noteUnknownEvents();
    await this.ledger.until(() => this.#unrun(START_HOOKS).length === 0, LATE_MS);
    await this.ledger.until(() => this.ledger.tap.handlers().unsettled().length === 0);
  }

  blameRequest(): boolean {
    const { work, detail = "it blocks the main thread for good." } = this.ledger.tap.vitals().fatal ?? {};
    const culprit = work ? work.handler && { ...work.handler, instance: work.instance } : this.ledger.blocking();
    if (!culprit || !this.#latest) return false;
    const { staged, handler } = this.#latest;
    if (culprit.instance !== staged.instance || handlerLabel(culprit) !== handlerLabel(handler)) return false;
    const denials = work ? this.ledger.tap.denials().ofCopy(work.instance) : [];
    this.ledger.note(staged, handler, {
      endedHost: detail,
      ...(denials.length > 0 && { deniedBeforeEnding: denials }),
    });
    return true;
  }

  async shutDown(): Promise<void> {
    const { ledger } = this;
    const { pid } = ledger.process;
    if (pid === undefined || ledger.isDown()) return;
    const awaitsStop = (service: Target): boolean =>
      ledger.shapesOf(service.staged, service.handler).some(({ hasStop }) => hasStop) &&
      !ledger.recent(service).some(({ result }) => result?.isStop);
    const isDone = (): boolean =>
      !ledger.find(({ kind }) => kind === "service").some(awaitsStop) &&
      this.#unrun(STOP_HOOKS).length === 0 &&
      ledger.recent().every(({ result }) => result);
    ledger.tap.forgetRuns();
    if (isDone()) return;
    this.isShuttingDown = true;
    process.kill(pid, "SIGTERM");
    await ledger.until(isDone, ledger.timeoutMs + SHUTDOWN_ALLOWANCE_MS);
    // A plugin's timer can keep the gateway from ending, long after all has been stopped.
    await ledger.until(() => false, LATE_MS);
  }

  /** The host logs nothing about an event that it does not know, but it tells when it is asked. */
  async #noteUnknownEvents(): Promise<void> {
    const { ledger } = this;
    const waiting = ledger
      .find(({ kind }) => kind === "hook")
      .filter(({ handler }) => handler.runs.length === 0 && !handler.dropped)
      .filter(({ staged, handler }) => ledger.shapesOf(staged, handler).some(({ isEventHook }) => isEventHook));
    if (waiting.length === 0) return;
    const [agentId] = Object.keys(ledger.deployment.setup.agents);
    const signal = AbortSignal.timeout(STATUS_DEADLINE_MS);
    const { payload } = await callMethod(ledger.address, "hooks.status", { agentId }, signal);
    // Older releases have no such method.
    const unknown = hookStatus.safeParse(payload).data?.hooks.flatMap(({ unknownEvents }) => unknownEvents) ?? [];
    for (const { staged, handler } of waiting)
      if (unknown.includes(handler.name)) ledger.note(staged, handler, { isUnknownEvent: true });
  }

  #unrun(names: string[]): Target[] {
    return this.#hooksNamed(names).filter(({ handler }) => handler.runs.length === 0);
  }

  /** Those that the host has taken, and that wait for no particular tool. */
  #hooksNamed(names: string[]): Target[] {
    const { ledger } = this;
    const { handlers } = ledger.address.run.settings;
    return ledger
      .find(({ kind, name }) => kind === "hook" && names.includes(name))
      .filter(({ handler }) => !isDropped(handler) && !(ledger.isCheck && handlers[handlerLabel(handler)]?.skip))
      .filter(({ staged, handler }) => ledger.shapesOf(staged, handler).some(({ only }) => !only?.length));
  }

  async #sendJob(request: HandlerRequest & { kind: "job" }, target: Target): Promise<HandlerReply> {
    const { ledger } = this;
    if (!ledger.isCheck) await this.takeStock();
    const isInputMadeUp = request.madeUpFor !== undefined;
    const reply = await sendJob(ledger, request, target, (orders) => this.#writeOrders({ isInputMadeUp, ...orders }));
    // The next probe must find the gateway as the settings describe it.
    if (!ledger.isCheck && !ledger.isDown()) await select(ledger, {});
    return reply;
  }

  #sendOnce(request: PlainRequest, commandArgs?: string): Promise<HandlerReply> {
    this.ledger.tap.forgetRuns();
    this.#writeOrders({ isInputMadeUp: request.madeUpFor !== undefined, commandArgs });
    return send(this.ledger, request, this.#latest);
  }

  #writeOrders(orders: Partial<HandlerOrders> = {}): void {
    writeJson(this.#ordersFile, {
      mutes: mutesIn(this.ledger, this.#suspected),
      isInputMadeUp: false,
      ...orders,
    } satisfies HandlerOrders);
  }
}
