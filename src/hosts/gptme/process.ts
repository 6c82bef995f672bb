import { createInterface } from "node:readline";
import { denialsIn } from "../../confinement/denials.ts";
import type { SentRequest } from "../../evidence/call.ts";
import { type Denial, withDenial } from "../../evidence/denial.ts";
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
  /** How a tool ended the process, if the tap saw it. */
  exit?: string;
}

const REQUESTS_KEPT = 100;

/** One gptme, which serves one format, and what its tap has said. */
export class GptmeProcess {
  readonly process: StartedProcess;
  readonly backgroundRequests: SentRequest[] = [];
  /** It waits for a message. */
  isIdle = false;
  turn: TurnRecord | undefined;
  /** The plugins whose code is being loaded, the innermost last. */
  readonly loading: string[] = [];
  /** The plugin whose code is running outside any call, once it has done so for a while. */
  holder: { plugin: string; since: number } | undefined;
  /** The error that ended it, and the plugin from whose code that came, if any. */
  fatal: { plugin?: string; detail: string } | undefined;
  readonly #onPluginEvent: (event: PluginEvent) => void;
  readonly #denialsFile: string;
  #loadingSince = 0;
  #turnSince = 0;
  #onReply: ((reply: string) => void) | undefined;

  constructor({ command, denialsFile }: Launch, onPluginEvent: (event: PluginEvent) => void) {
    this.#onPluginEvent = onPluginEvent;
    this.#denialsFile = denialsFile;
    this.process = startProcess(command);
    const input = this.process.channel;
    // A broken line means that the process has ended, which is told with its output.
    if (input) {
      createInterface({ input })
        .on("error", () => undefined)
        .on("line", (line) => this.#take(jsonIn(line)));
      input.on("error", () => undefined);
    }
  }

  /** Gives the assistant's reply. It fails if gptme ends first. */
  async send(message: Message, order: Order): Promise<string> {
    this.turn = { message, hooks: [], runs: [], denials: [] };
    this.isIdle = false;
    this.#turnSince = Date.now();
    const replied = new Promise<string>((resolve) => (this.#onReply = resolve));
    this.#write(order);
    const reply = await Promise.race([replied, this.process.ended]);
    if (typeof reply !== "string") this.process.assertRunning();
    return reply as string;
  }

  /** A turn has one call, so all of them are its own. */
  denialsOfTurn(): Denial[] {
    return this.#kernelDenials(this.#turnSince, Infinity).reduce<Denial[]>(withDenial, this.turn?.denials ?? []);
  }

  #kernelDenials(from: number, to: number): Denial[] {
    return denialsIn(this.#denialsFile).filter(({ at }) => at >= Math.floor(from) && at <= to);
  }

  #noteOutsideCalls(plugin: string | undefined, { act, target }: Denial): void {
    if (plugin !== undefined) this.#onPluginEvent({ kind: "denied-outside-calls", plugin, act, target });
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
    switch (event.kind) {
      case "idle":
        this.isIdle = true;
        this.#onReply?.(event.reply);
        break;
      case "loading":
        this.loading.push(event.plugin);
        this.#loadingSince = event.at;
        break;
      case "loaded":
        for (const denial of this.#kernelDenials(this.#loadingSince, event.at))
          this.#noteOutsideCalls(this.loading.at(-1), denial);
        this.loading.pop();
        break;
      case "denied":
        if (turn && running) turn.denials = withDenial(turn.denials, event);
        else this.#noteOutsideCalls(event.plugin, event);
        break;
      case "held":
        this.holder = event.plugin === undefined ? undefined : { plugin: event.plugin, since: Date.now() };
        break;
      case "fatal":
        this.fatal = event;
        break;
      case "background-request":
        if (this.backgroundRequests.length < REQUESTS_KEPT) this.backgroundRequests.push(event.request);
        break;
      case "guess":
        this.#write({ guesses: guessesAsJson(event.name, event.id, event.line) });
        break;
      case "hook":
        turn?.hooks.push(event.hook);
        break;
      case "started":
        turn?.runs.push({ plugin: event.plugin, tool: event.tool, startedAt: Date.now() });
        break;
      case "exiting":
        if (turn && running) turn.exit = event.detail;
        break;
      case "settled":
        if (running) Object.assign(running, { settled: event, endedAt: Date.now() });
        break;
      default:
        this.#onPluginEvent(event);
    }
  }
}
