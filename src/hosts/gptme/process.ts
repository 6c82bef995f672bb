import { createInterface } from "node:readline";
import type { SentRequest } from "../../evidence/call.ts";
import { type Command, type StartedProcess, startProcess } from "../../system/processes.ts";
import { isObject, jsonIn } from "../../system/values.ts";
import type { Order, PluginEvent, Settled, TapEvent } from "../../tap/python/events.ts";
import type { Message } from "../session.ts";
import { guessesAsJson } from "./calls/guesses.ts";

/** What the tap has told of one turn. */
export interface TurnRecord {
  message: Message;
  hooks: ("before" | "after")[];
  runs: { plugin: string; tool: string; startedAt: number; endedAt?: number; settled?: Settled }[];
  blockedHosts: string[];
  blockedPrograms: string[];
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
  #onReply: ((reply: string) => void) | undefined;

  constructor(command: Command, onPluginEvent: (event: PluginEvent) => void) {
    this.#onPluginEvent = onPluginEvent;
    this.process = startProcess({ ...command, withChannel: true });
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
    this.turn = { message, hooks: [], runs: [], blockedHosts: [], blockedPrograms: [] };
    this.isIdle = false;
    const replied = new Promise<string>((resolve) => (this.#onReply = resolve));
    this.#write(order);
    const reply = await Promise.race([replied, this.process.ended]);
    if (typeof reply !== "string") this.process.assertRunning();
    return reply as string;
  }

  #write(message: object): void {
    this.process.channel?.write(`${JSON.stringify(message)}\n`);
  }

  #take(line: unknown): void {
    if (!isObject(line)) return;
    const event = line as TapEvent;
    const { turn } = this;
    const run = turn?.runs.at(-1);
    switch (event.kind) {
      case "idle":
        this.isIdle = true;
        return this.#onReply?.(event.reply);
      case "loading":
        return void this.loading.push(event.plugin);
      case "held":
        return void (this.holder = event.plugin === undefined ? undefined : { plugin: event.plugin, since: Date.now() });
      case "loaded":
        return void this.loading.pop();
      case "fatal":
        return void (this.fatal = event);
      case "hook":
        return void turn?.hooks.push(event.hook);
      case "started":
        return void turn?.runs.push({ plugin: event.plugin, tool: event.tool, startedAt: Date.now() });
      case "exiting":
        return void (turn && (turn.exit = event.detail));
      case "settled":
        return void (run && Object.assign(run, { settled: event, endedAt: Date.now() }));
      case "blocked":
        return void (run && !run.settled && turn?.blockedHosts.push(event.host));
      case "blocked-program":
        return void (run && !run.settled && turn?.blockedPrograms.push(event.program));
      case "background-request":
        return void (this.backgroundRequests.length < REQUESTS_KEPT && this.backgroundRequests.push(event.request));
      case "guess":
        return this.#write({ guesses: guessesAsJson(event.name, event.id, event.line) });
      default:
        return this.#onPluginEvent(event);
    }
  }
}
