import { routeOf } from "../../evidence/exchange.ts";
import { type HandlerEvidence, type HandlerName, handlerLabel, type HandlerRun } from "../../evidence/handler.ts";
import { UsageError } from "../../system/errors.ts";
import { groupBy } from "../../system/group-by.ts";
import { waitUntil } from "../../system/waiting.ts";
import type { FiredHook, HandlerReply, HandlerRequest, Handlers } from "../handlers.ts";
import type { GptmePlan } from "./launch.ts";
import type { PluginSource } from "./plugins/source.ts";
import type { GptmeProcess, Holder, SettledHandler } from "./process.ts";
import { isHeldTooLong } from "./state.ts";

/** What gptme itself may take, on a busy machine, beyond the time of a handler. */
const HOST_ALLOWANCE_MS = 120_000;

const WHY_NOT_RUN: Record<string, string> = {
  hook: "Its event did not occur.",
  command: "No message has reached it.",
};

type Known = HandlerEvidence & { wasSent?: boolean };

/** By label. What is known of a plugin's handlers outlasts a gptme that has been taken down. */
const memories = new WeakMap<PluginSource, Map<string, Known>>();

/** gptme runs hooks by itself in every format. Commands, and the end of the session, go to the first format's process. */
export class GptmeHandlers implements Handlers {
  /** The runs since the latest turn or request began. */
  recent: SettledHandler[] = [];
  readonly #known = new Map<string, Map<string, Known>>();
  readonly #gptme: () => GptmeProcess;
  readonly #timeoutMs: number;
  /** The latest command has made-up arguments. */
  #isInputMadeUp = false;

  constructor(plan: GptmePlan, gptme: () => GptmeProcess) {
    for (const source of plan.plugins) {
      const known = memories.get(source) ?? new Map<string, Known>();
      memories.set(source, known);
      this.#known.set(source.id, known);
    }
    this.#gptme = gptme;
    this.#timeoutMs = plan.run.settings.timeoutSeconds * 1000;
  }

  of(plugin: string): Map<string, Known> {
    return this.#known.get(plugin) ?? new Map();
  }

  note(plugin: string, { kind, name }: HandlerName, facts: Partial<Known> = {}): Known {
    const whyNotRun = WHY_NOT_RUN[kind] ?? "The kit does not run this kind on gptme.";
    const label = handlerLabel({ kind, name });
    const known = this.of(plugin).get(label) ?? { kind, name, runs: [], whyNotRun, canBeProbed: kind === "command" };
    this.of(plugin).set(label, Object.assign(known, facts));
    return known;
  }

  noteRun(settled: SettledHandler): void {
    const { plugin, handler, outcome } = settled;
    const got = outcome.kind === "returned" ? /a coroutine|a str\b/.exec(outcome.oddShape ?? "") : null;
    const known = this.note(plugin, handler, got ? { lost: { kind: "not-a-message", got: got[0] } } : {});
    const sortOf = ({ outcome: end, crashes, denials, routes, readMadeUpInput }: HandlerRun): unknown[] => [
      end?.kind === "returned" ? Object.keys(end.fields) : end?.kind,
      [crashes.map(({ at }) => at), denials?.length, routes?.length, readMadeUpInput],
    ];
    known.runs = groupBy([...known.runs, this.#runOf(settled)], sortOf).map(([first]) => first);
    this.recent.push(settled);
  }

  async fired(): Promise<FiredHook[]> {
    const hooks = this.recent.filter(({ handler }) => handler.kind === "hook");
    return groupBy(hooks, ({ plugin, handler }) => [plugin, handler.name]).map((runs) => this.#withOnly(runs));
  }

  async send(request: HandlerRequest): Promise<HandlerReply> {
    if (request.kind !== "command") throw new UsageError(`A gptme plugin has no ${request.kind} to send to.`);
    const [gptme, { text, conversation = "commands" }] = [this.#gptme(), request];
    const label = `command ${/^\/(\S*)/.exec(text)?.[1]}`;
    this.recent = [];
    this.#isInputMadeUp = request.madeUpFor !== undefined && text.includes(" ");
    // The caller asks the session whether gptme has ended over it.
    gptme.send({ conversation, text, callKey: "", otherAnswers: false, failsOn: undefined }).catch(() => undefined);
    await this.#until(() => gptme.isIdle);
    const run = this.recent.find((each) => handlerLabel(each.handler) === label);
    // gptme keeps the last command of a name.
    for (const [plugin, known] of this.#known) {
      const dropped = run && run.plugin !== plugin ? { kind: "replaced", by: run.plugin } : undefined;
      Object.assign(known.get(label) ?? {}, { wasSent: true, ranBy: text, dropped });
    }
    return { text: run?.messages.join("\n").trim() ?? "", owner: run && this.#withOnly([run]) };
  }

  unsent(plugin: string): ReturnType<Handlers["unsent"]> {
    return [...this.of(plugin).values()]
      .filter(({ kind, wasSent }) => kind === "command" && !wasSent)
      .map(({ kind, name }) => ({ kind, name, acceptsArgs: true }));
  }

  withhold(plugin: string, handler: HandlerName, reason: string): void {
    this.note(plugin, handler, { wasSent: true, whyNotRun: reason });
  }

  blameRequest(): boolean {
    const { holders, process } = this.#gptme();
    const [holder, ending] = [holders.at(-1), process.ending()?.description];
    if (holder?.handler?.kind !== "command") return false;
    if (!ending) this.#noteHang(holder);
    else this.note(holder.plugin, holder.handler, { endedHost: `gptme ${ending}`, deniedBeforeEnding: holder.denials });
    return true;
  }

  async shutDown(): Promise<void> {
    const labels = [...this.#known.values()].flatMap((known) => [...known.keys()]);
    if (!labels.some((label) => /^hook (session.end|loop.continue)$/.test(label))) return;
    const gptme = this.#gptme();
    gptme.end();
    await this.#until(() => false);
    if (!gptme.process.ending()) for (const holder of gptme.holders) this.#noteHang(holder);
  }

  // gptme has one copy of each plugin, and takes every message as a chat.
  readonly unfired = (): ReturnType<Handlers["unfired"]> => ({ needsChat: false, commands: [] });
  async compareCopies(): Promise<void> {}
  async untilSettled(): Promise<void> {}

  /** Waits no longer than gptme lasts. */
  async #until(condition: () => boolean): Promise<void> {
    const gptme = this.#gptme();
    const isOver = (): boolean => gptme.process.ending() !== undefined || isHeldTooLong(gptme, this.#timeoutMs);
    await waitUntil(() => condition() || isOver(), { deadlineMs: this.#timeoutMs + HOST_ALLOWANCE_MS, intervalMs: 20 });
  }

  #noteHang({ plugin, handler, denials }: Holder): void {
    const outcome = { kind: "hung", afterMs: this.#timeoutMs, hasReturned: false, isInBackground: false } as const;
    const run = { outcome, crashes: [], readMadeUpInput: this.#isInputMadeUp, wentOutside: denials.length > 0 };
    if (handler) this.note(plugin, handler).runs.push(run);
  }

  #withOnly(runs: [SettledHandler, ...SettledHandler[]]): FiredHook {
    const [{ plugin, handler }] = runs;
    return { plugin, handler: { ...this.note(plugin, handler), runs: runs.map((run) => this.#runOf(run)) } };
  }

  #runOf({ handler, outcome, messages, crashes, caught, requests, denials }: SettledHandler): HandlerRun {
    const fields: Record<string, string> = messages.some(Boolean) ? { messages: JSON.stringify(messages) } : {};
    return {
      outcome: outcome.kind === "threw" ? outcome : { kind: "returned", fields, isPromise: false },
      crashes,
      caught,
      readMadeUpInput: handler.kind === "command" && this.#isInputMadeUp,
      wentOutside: requests.length + denials.length > 0,
      routes: requests.map(routeOf),
      denials: denials.length > 0 ? denials : undefined,
    };
  }
}
