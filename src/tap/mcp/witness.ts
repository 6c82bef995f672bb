import type { CallEvidence, Returned, Threw } from "../../evidence/call.ts";
import { isObject, type JsonObject, shorten } from "../../system/values.ts";
import { createQueue } from "../../system/waiting.ts";
import { isProtocolFailure, outcomeOf } from "./results.ts";

/** A `tools/call` that reached the server. */
export interface ServerCall {
  tool: string;
  startedAt: number;
  outcome?: Returned | Threw;
  disruption?: CallEvidence["disruption"];
}

/** One call's way through a transport. */
export interface Passage {
  /** Passes the request on, and tells whether the server is still there to get it. */
  forward(): boolean;
  /** Answers the host in the server's place. */
  answer(message: JsonObject): void;
}

interface OpenCall {
  id: unknown;
  call: ServerCall;
  passage: Passage;
  close(): void;
}

/**
 * Sees a server's calls, on whichever transport. They pass one at a time, so that an exit has one call to blame.
 *
 * OpenClaw pauses a whole server after three failures of the protocol in a row. So each second one reaches the host as
 * a result that flags an error, with the same words, and the neighbours of failing tools still get their calls.
 */
export class Witness {
  /** Those of the current turn. */
  calls: ServerCall[] = [];
  readonly #timeoutMs: number;
  readonly #outputSchemaOf: (tool: string) => unknown;
  readonly #queue = createQueue();
  #open: OpenCall | undefined;
  #hasJustFailed = false;

  constructor(timeoutMs: number, outputSchemaOf: (tool: string) => unknown) {
    this.#timeoutMs = timeoutMs;
    this.#outputSchemaOf = outputSchemaOf;
  }

  /** For each message from the host. */
  request(message: unknown, passage: Passage): void {
    const { method, id, params } = isObject(message) ? message : ({} as JsonObject);
    if (method === "notifications/cancelled" && isObject(params) && this.#open && params.requestId === this.#open.id)
      this.#end(this.#open, {
        disruption: { kind: "hung", afterMs: Math.round((Date.now() - this.#open.call.startedAt) / 100) * 100 },
      });
    if (method !== "tools/call" || !isObject(params)) return void passage.forward();
    void this.#queue(
      () =>
        new Promise<void>((resolve) => {
          if (!passage.forward()) return resolve();
          const call = { tool: String(params.name), startedAt: Date.now() };
          const timer = setTimeout(
            () => this.#giveUp({ disruption: { kind: "hung", afterMs: this.#timeoutMs } }),
            this.#timeoutMs,
          ).unref();
          this.calls.push(call);
          this.#open = { id, call, passage, close: () => (clearTimeout(timer), resolve()) };
        }),
    );
  }

  /** For each message from the server. Gives what the host is to get in its place, if anything else. */
  response(message: unknown): JsonObject | undefined {
    const open = this.#open;
    if (!open || !isObject(message) || "method" in message || message.id !== open.id) return undefined;
    const outcome = outcomeOf(message, this.#outputSchemaOf(open.call.tool));
    this.#end(open, { outcome });
    const isSecondFailure = isProtocolFailure(outcome) && this.#hasJustFailed;
    this.#hasJustFailed = isProtocolFailure(outcome) && !isSecondFailure;
    const words =
      outcome.kind === "threw" ? `${outcome.name}: ${outcome.message}` : `The tool returned ${outcome.loss?.what}.`;
    return isSecondFailure ? errorResult(open.id, words) : undefined;
  }

  /** The server's answer came on one line with other output. The host would drop it, and wait until its time is up. */
  garbled(noise: string, message: unknown): void {
    if (!this.#open || !isObject(message) || message.id !== this.#open.id) return;
    const what = `its answer on one line with ${JSON.stringify(shorten(noise, 80))}, so the host drops it and the call times out`;
    const loss = {
      what,
      fix: "write nothing but protocol messages to standard output; log to standard error",
      isCertain: true,
    };
    this.#giveUp({ outcome: { kind: "returned", text: "", data: "", hasMedia: false, flagsError: false, loss } });
  }

  /** The connection through which `passage` went has ended. */
  lost(isOurs: (passage: Passage) => boolean, detail: string): void {
    if (this.#open && isOurs(this.#open.passage)) this.#giveUp({ disruption: { kind: "server-ended", detail } });
  }

  /** Once the evidence is in, the host need not wait out its own time limit. */
  #giveUp(ending: Partial<ServerCall>): void {
    const open = this.#open;
    if (!open) return;
    this.#end(open, ending);
    this.#hasJustFailed = false;
    open.passage.answer(errorResult(open.id, "The server gave no answer."));
  }

  #end(open: OpenCall, ending: Partial<ServerCall>): void {
    Object.assign(open.call, ending);
    this.#open = undefined;
    open.close();
  }
}

function errorResult(id: unknown, text: string): JsonObject {
  return { jsonrpc: "2.0", id, result: { content: [{ type: "text", text }], isError: true } };
}
