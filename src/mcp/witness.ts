import type { CallEvidence, Returned, Threw } from "../evidence/call.ts";
import { type Denial, withDenial } from "../evidence/denial.ts";
import { isObject, type JsonObject, shorten } from "../system/values.ts";
import { createQueue } from "../system/waiting.ts";
import type { ServerOrder } from "../tap/node/mcp.ts";
import { protocolFailureIn, outcomeOf } from "./results.ts";

/** A `tools/call` that reached the server. */
export interface ServerCall {
  /** Counts from 1 in each session. */
  number: number;
  tool: string;
  startedAt: number;
  outcome?: Returned | Threw;
  disruption?: CallEvidence["disruption"];
  /** What the confinement refused the server during the call. */
  denials: Denial[];
  /** An earlier call had left the server silent, or had used up the time that the host gives this one. */
  wasHeldUp?: boolean;
  /** Its process had served other calls, whose timers may still have been running. */
  followsOthers?: boolean;
}

/** What stands between the host and one MCP server. */
export interface Proxy {
  /** `host:port`. */
  address: string;
  /** The keys of the server's entry that lead the host here. */
  entry: JsonObject;
  /** How many of its processes have spoken or ended. Absent for a server at an address. */
  settledStarts?: number;
  /** How it ended, if it has ever done so with no call under way. */
  idleEnding?: string;
  /** The latest way in which the server failed the host. */
  trouble?: string;
  /** Variables of its entry that the host did not pass on. */
  withheldVariables: string[];
  stop(): Promise<void>;
}

/** One process of a server, or one server at an address. */
export interface Peer {
  /** Ends it, so that the host starts another. */
  end?(): void;
}

export interface WitnessSetup {
  timeoutMs: number;
  outputSchemaOf(tool: string): unknown;
  newDenials(): Denial[];
  /** Tells the taps in the server that a call is about to begin, or has ended. */
  announce(
    order: { call: { number: number; tool: string; args: unknown } } | Required<Pick<ServerOrder, "ending">>,
  ): Promise<void>;
}

/** One call's way through a transport. */
export interface Passage {
  peer: Peer;
  /** Passes the request on, and tells whether the server is still there to get it. */
  forward(): boolean;
  /** Answers the host in the server's place. */
  answer(message: JsonObject): void;
}

interface Asked {
  id: unknown;
  call: ServerCall;
  passage: Passage;
  askedAt: number;
}

interface OpenCall extends Asked {
  timer: NodeJS.Timeout;
  close(): void;
}

/** As a share of the time that the call itself has had. */
const HARMLESS_WAIT = 0.1;

/**
 * Sees a server's calls, on whichever transport. They pass one at a time, so that an exit has one call to blame.
 *
 * OpenClaw pauses a whole server after three failures of the protocol in a row. So each second one reaches the host as
 * a result that flags an error, with the same words, and the neighbours of failing tools still get their calls.
 */
export class Witness {
  /** Those of the current turn. */
  calls: ServerCall[] = [];
  /** A host that pauses no server gets each failure as it is. */
  softensFailures = true;
  readonly #setup: WitnessSetup;
  readonly #queue = createQueue();
  readonly #waiting = new Set<Asked>();
  /** Those that have answered nothing since a call overran. */
  readonly #silent = new WeakSet<Peer>();
  readonly #used = new WeakSet<Peer>();
  readonly #refusedBetweenCalls: Denial[] = [];
  #begun = 0;
  #open: OpenCall | undefined;
  #hasJustFailed = false;

  constructor(setup: WitnessSetup) {
    this.#setup = setup;
  }

  /** For each message from the host. */
  request(message: unknown, passage: Passage): void {
    const { method, id, params } = isObject(message) ? message : ({} as JsonObject);
    if (method === "notifications/cancelled" && isObject(params)) this.#cancel(params.requestId, passage.peer);
    if (method !== "tools/call" || !isObject(params)) return void passage.forward();
    const [number, tool, askedAt] = [++this.#begun, String(params.name), Date.now()];
    const asked: Asked = { id, passage, askedAt, call: { number, tool, startedAt: askedAt, denials: [] } };
    this.#waiting.add(asked);
    void this.#queue(async () => {
      if (this.#waiting.has(asked)) await this.#setup.announce({ call: { number, tool, args: params.arguments } });
      this.#refusedBetweenCalls.push(...this.#setup.newDenials());
      if (!this.#waiting.delete(asked) || !passage.forward()) return;
      const { timeoutMs } = this.#setup;
      this.calls.push(
        Object.assign(asked.call, { startedAt: Date.now(), followsOthers: this.#used.has(passage.peer) }),
      );
      this.#used.add(passage.peer);
      await new Promise<void>((close) => {
        const timer = setTimeout(() => void this.#overrun(open, timeoutMs), timeoutMs).unref();
        const open: OpenCall = (this.#open = { ...asked, timer, close });
      });
    });
  }

  /** For each message from the server. Gives what the host is to get in its place, if anything else. */
  async response(message: unknown, peer: Peer): Promise<JsonObject | undefined> {
    const open = this.#open;
    if (!isAnswer(message)) return undefined;
    this.#silent.delete(peer);
    if (open?.passage.peer !== peer || !hasId(open, message.id)) return undefined;
    clearTimeout(open.timer);
    const outcome = outcomeOf(message, this.#setup.outputSchemaOf(open.call.tool));
    const [said, hasFailed] = outcome.kind === "threw" ? [outcome.message, true] : [outcome.text, outcome.flagsError];
    // The taps must have told all of a call by the time that the host has its answer.
    await this.#setup.announce({ ending: { said, hasFailed } });
    if (this.#open !== open) return undefined;
    this.#end(open, { outcome });
    const failure = this.softensFailures ? protocolFailureIn(outcome) : undefined;
    const isSecondFailure = failure !== undefined && this.#hasJustFailed;
    this.#hasJustFailed = failure !== undefined && !isSecondFailure;
    return isSecondFailure ? errorResult(open.id, failure) : undefined;
  }

  /** The server's answer came on one line with other output. The host would drop it, and wait until its time is up. */
  garbled(noise: string, message: unknown): void {
    if (!this.#open || !isAnswer(message) || !hasId(this.#open, message.id)) return;
    const loss = { kind: "noise-on-line", text: shorten(noise, 80) } as const;
    this.#giveUp({ outcome: { kind: "returned", text: "", data: "", hasMedia: false, flagsError: false, loss } });
  }

  /** A connection has ended. Tells whether that ended a call. */
  lost(isOurs: (passage: Passage) => boolean, detail: string): boolean {
    if (!this.#open || !isOurs(this.#open.passage)) return false;
    this.#giveUp({ disruption: { kind: "server-ended", detail } });
    return true;
  }

  /** The host's own time limit has run since it asked, so a call that had to wait for others is not to blame. */
  #cancel(id: unknown, peer: Peer): void {
    const isMeant = (asked: Asked): boolean => asked.passage.peer === peer && hasId(asked, id);
    for (const asked of [...this.#waiting].filter(isMeant)) {
      this.#waiting.delete(asked);
      this.calls.push({ ...asked.call, wasHeldUp: true });
    }
    if (!this.#open || !isMeant(this.#open)) return;
    const { call, askedAt } = this.#open;
    const ranMs = Date.now() - call.startedAt;
    const hasWaited = call.startedAt - askedAt > ranMs * HARMLESS_WAIT;
    if (hasWaited && !this.#silent.has(peer)) this.#giveUp({ wasHeldUp: true });
    else void this.#overrun(this.#open, Math.round(ranMs / 100) * 100);
  }

  /** A server that works on one call at a time answers no other while one hangs. */
  async #overrun(open: OpenCall, afterMs: number): Promise<void> {
    const { peer } = open.passage;
    // The requests that it has sent may show why it waits.
    await this.#setup.announce({ ending: { said: "", hasFailed: false } });
    if (this.#open !== open) return;
    if (this.#silent.has(peer)) {
      this.#giveUp({ wasHeldUp: true }, "The server has answered nothing since an earlier call hung.");
      peer.end?.();
    } else {
      this.#silent.add(peer);
      this.#giveUp({ disruption: { kind: "hung", afterMs } });
    }
  }

  /** Once the evidence is in, the host need not wait out its own time limit. */
  #giveUp(ending: Partial<ServerCall>, words = "The server gave no answer."): void {
    const open = this.#open;
    if (!open) return;
    this.#end(open, ending);
    this.#hasJustFailed = false;
    open.passage.answer(errorResult(open.id, words));
  }

  #end(open: OpenCall, ending: Partial<ServerCall>): void {
    // A call may wait or fail for want of something that the server was refused as it started.
    const earlier = ending.disruption ? this.#refusedBetweenCalls : [];
    Object.assign(open.call, ending, {
      denials: [...this.#setup.newDenials(), ...earlier].reduce<Denial[]>(withDenial, []),
    });
    this.#open = undefined;
    clearTimeout(open.timer);
    open.close();
  }
}

/** A server may also log JSON that has an `id` to its standard output, which clients pass over. */
function isAnswer(message: unknown): message is JsonObject {
  return isObject(message) && !("method" in message) && ("jsonrpc" in message || "result" in message);
}

/** Clients take the id "3" for 3. */
function hasId(asked: Asked, id: unknown): boolean {
  return String(asked.id) === String(id);
}

function errorResult(id: unknown, text: string): JsonObject {
  return { jsonrpc: "2.0", id, result: { content: [{ type: "text", text }], isError: true } };
}
