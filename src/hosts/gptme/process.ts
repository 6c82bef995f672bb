import { denialsIn } from "../../confinement/denials.ts";
import type { SentRequest } from "../../evidence/call.ts";
import { type Denial, withDenial } from "../../evidence/denial.ts";
import type { HandlerName } from "../../evidence/handler.ts";
import { eachLine } from "../../system/lines.ts";
import { type StartedProcess, startProcess } from "../../system/processes.ts";
import { isObject, jsonIn } from "../../system/values.ts";
import type { Order, PluginEvent, Settled, TapEvent } from "../../tap/python/events.ts";
import type { Message } from "../session.ts";
import { guessesAsJson } from "../../tap/python/guesses.ts";
import type { Launch } from "./launch.ts";

/** What the tap has told of one turn. */
export interface TurnRecord {
  message: Message;
  hooks: ("before" | "after")[];
  runs: { plugin: string; tool: string; startedAt: number; endedAt?: number; settled?: Settled }[];
  /** Those that the tap has told of. */
  denials: Denial[];
}

/** A plugin's code that has gptme's one thread outside a tool's call: as it loads, or else in a hook or command. */
export interface Holder {
  plugin: string;
  handler?: HandlerName;
  since: number;
  denials: Denial[];
}

export type SettledHandler = { kind: "settled" } & Settled & Pick<Required<Holder>, "plugin" | "handler" | "denials">;
type Listener = (event: PluginEvent | SettledHandler) => void;

const REQUESTS_KEPT = 100;

/** One gptme, which serves one format, and what its tap has said. */
export class GptmeProcess {
  readonly process: StartedProcess;
  readonly backgroundRequests: SentRequest[] = [];
  /** It waits for a message. */
  isIdle = false;
  turn: TurnRecord | undefined;
  /** The innermost last. */
  holders: Holder[] = [];
  /** The error that ended it, and the plugin from whose code that came, if any. */
  fatal: { plugin?: string; detail: string } | undefined;
  readonly #listener: Listener;
  readonly #denialsFile: string;
  #turnSince = 0;
  #onReply: ((reply: string) => void) | undefined;

  constructor({ command, denialsFile }: Launch, listener: Listener) {
    this.#listener = listener;
    this.#denialsFile = denialsFile;
    this.process = startProcess(command);
    if (this.process.channel) void eachLine(this.process.channel, (line) => this.#take(jsonIn(line)));
  }

  /** Gives the assistant's reply. It fails if gptme ends first. */
  async send(order: Order, message?: Message): Promise<string> {
    this.turn = message && { message, hooks: [], runs: [], denials: [] };
    this.isIdle = false;
    this.#turnSince = Date.now();
    const replied = new Promise<string>((resolve) => (this.#onReply = resolve));
    this.#write(order);
    const reply = await Promise.race([replied, this.process.ended]);
    if (typeof reply !== "string") this.process.assertRunning();
    return reply as string;
  }

  /** Has gptme end its session in order. */
  end(): void {
    this.#write({});
  }

  /** A turn has one call, so all of them are its own. */
  denialsOfTurn(): Denial[] {
    return this.#kernelDenials(this.#turnSince, Infinity).reduce<Denial[]>(withDenial, this.turn?.denials ?? []);
  }

  #kernelDenials(from: number, to: number): Denial[] {
    return denialsIn(this.#denialsFile).filter(({ at }) => at >= Math.floor(from) && at <= to);
  }

  /** Gives what the innermost holder was denied. */
  #release(at: number): Denial[] {
    const { since = at, denials = [] } = this.holders.pop() ?? {};
    return this.#kernelDenials(since, at).reduce<Denial[]>(withDenial, denials);
  }

  #noteOutsideCalls(plugin: string | undefined, { act, target }: Denial): void {
    if (plugin !== undefined) this.#listener({ kind: "denied-outside-calls", plugin, act, target });
  }

  #noteBackground(requests: SentRequest[]): void {
    if (this.backgroundRequests.length < REQUESTS_KEPT) this.backgroundRequests.push(...requests);
  }

  #write(message: object): void {
    this.process.channel?.write(`${JSON.stringify(message)}\n`);
  }

  #take(line: unknown): void {
    if (!isObject(line)) return;
    const event = line as TapEvent;
    const { turn } = this;
    const latest = turn?.runs.at(-1);
    const running = latest?.settled ? undefined : latest;
    const holder = this.holders.at(-1);
    switch (event.kind) {
      case "idle":
        this.isIdle = true;
        this.holders = [];
        this.#onReply?.(event.reply);
        break;
      case "loading":
        this.holders.push({ plugin: event.plugin, since: event.at, denials: [] });
        break;
      case "loaded":
        for (const denial of this.#release(event.at)) this.#noteOutsideCalls(holder?.plugin, denial);
        break;
      case "denied":
        if (holder && holder.plugin === event.plugin) holder.denials = withDenial(holder.denials, event);
        else if (turn && running) turn.denials = withDenial(turn.denials, event);
        else this.#noteOutsideCalls(event.plugin, event);
        break;
      case "fatal":
        this.fatal = event;
        break;
      case "background-request":
        this.#noteBackground([event.request]);
        break;
      case "guess":
        this.#write({ guesses: guessesAsJson(event.name, event.id, event.line) });
        break;
      case "hook":
        turn?.hooks.push(event.hook);
        break;
      case "started":
        if (!event.handler) turn?.runs.push({ plugin: event.plugin, tool: event.tool, startedAt: Date.now() });
        else if (!event.isInBackground) this.holders.push({ ...event, since: event.at, denials: [] });
        break;
      case "settled":
        if (event.handler) {
          this.#noteBackground(event.requests);
          this.#listener({ ...event, denials: event.isInBackground ? [] : this.#release(event.at) });
        } else if (running) Object.assign(running, { settled: event, endedAt: Date.now() });
        break;
      default:
        this.#listener(event);
    }
  }
}
