import { once } from "node:events";
import { appendFileSync, closeSync, mkdtempSync, openSync, readFileSync } from "node:fs";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { HABITUAL } from "../confinement/policy.ts";
import type { SentRequest } from "../evidence/call.ts";
import type { Denial } from "../evidence/denial.ts";
import { argumentsIn } from "../evidence/proof.ts";
import { FAILURE, ID_START } from "../evidence/stand-in.ts";
import { eachLine } from "../system/lines.ts";
import { builtFile } from "../system/package.ts";
import { isObject, type JsonObject, jsonIn } from "../system/values.ts";
import { waitUntil } from "../system/waiting.ts";
import { PRELOAD_VARIABLE, type PreloadOptions } from "../tap/node/events.ts";
import type { ServerOrder } from "../tap/node/mcp.ts";
import { type TappedCopy, TapReader } from "../tap/node/reader.ts";
import type { Settled, TapEvent } from "../tap/python/events.ts";
import { guessesAsJson } from "../tap/python/guesses.ts";
import type { ServerSetup } from "./setup.ts";
import { type Inside, StandInProxy } from "./stand-in-proxy.ts";

/** A process that is blocked, as one that waits for the real server, takes no order. */
const ORDER_DEADLINE_MS = 5000;

/** The kit's end of the taps in a server's processes, in whichever language. It tells them when a call begins and ends. */
export class ServerTap {
  readonly eventsFile: string;
  readonly #setup: ServerSetup;
  readonly #descriptors: { write: number; read: number };
  readonly #reader: TapReader;
  readonly #listener = createServer({ noDelay: true }, (line) => void this.#follow(line));
  /** The processes that take orders, each with whether it waits for one. */
  readonly #lines = new Map<Socket, boolean>();
  /** What has not come through the file, by the call's number. */
  readonly #told: [number, Inside][] = [];
  #proxy: StandInProxy | undefined;
  #call: ServerOrder["call"];
  #unfinishedLine = "";

  static async open(setup: ServerSetup): Promise<ServerTap> {
    const tap = new ServerTap(setup);
    await once(tap.#listener.listen(0, "127.0.0.1"), "listening");
    tap.#proxy = await StandInProxy.open(setup, (event) => tap.#append(event));
    // A server has no moment at which it registers.
    tap.#append({ kind: "registered" });
    return tap;
  }

  private constructor(setup: ServerSetup) {
    this.#setup = setup;
    this.eventsFile = join(mkdtempSync(join(setup.folder, "tap-")), "events.jsonl");
    // Opened before the server starts, which could put a link in its place.
    this.#descriptors = { write: openSync(this.eventsFile, "ax"), read: openSync(this.eventsFile, "r") };
    this.#reader = new TapReader(this.eventsFile);
  }

  /** What a process of the server needs to be tapped. `given` are its other variables. */
  needs(given: NodeJS.ProcessEnv): { env: NodeJS.ProcessEnv; hosts: string[]; reads: string[] } {
    const { name, allowedHosts, confinement, tapping, madeUp } = this.#setup;
    const { port } = this.#listener.address() as AddressInfo;
    const { variables = {}, address = [], files = [] } = this.#proxy?.needs() ?? {};
    const ownHosts = [`127.0.0.1:${port}`, address].flat();
    const mocks = tapping.claims.map((claim) => `127.0.0.1:${claim.port}`);
    const target = { instance: name, plugin: name, runFactories: false, madeUpKey: madeUp?.anyKey };
    const preload: PreloadOptions = {
      ...confinement.duties,
      ...tapping,
      eventsFile: this.eventsFile,
      allowedHosts: [...allowedHosts, ...mocks],
      ownHosts,
      server: { port, target, proxyVariables: variables },
    };
    const env = {
      ...variables,
      NODE_OPTIONS: `${given.NODE_OPTIONS ?? ""} --import=${pathToFileURL(builtFile("tap/node/preload.js")).href}`,
      PYTHONPATH: [builtFile("tap/python"), given.PYTHONPATH ?? []].flat().join(delimiter),
      [PRELOAD_VARIABLE]: JSON.stringify({ ...preload, failure: FAILURE, idStart: ID_START }),
    };
    return { env, hosts: [...ownHosts, ...mocks], reads: files };
  }

  async order(order: ServerOrder): Promise<void> {
    const lines = [...this.#lines].flatMap(([line, isIdle]) => (isIdle ? line : []));
    const seen = this.#proxy?.order(order);
    if (seen && this.#call) this.#told.push([this.#call.number, seen]);
    for (const line of lines) {
      this.#lines.set(line, false);
      line.write(`${JSON.stringify(order)}\n`);
    }
    const isDone = (): boolean => lines.every((line) => this.#lines.get(line) !== false);
    await waitUntil(isDone, { deadlineMs: ORDER_DEADLINE_MS, intervalMs: 1 });
    this.#call = order.call;
  }

  /** What all of the server's processes have done for a call. */
  inside(number: number): Inside {
    const parts: Inside[] = [
      ...this.#reader.runs().filter(({ callId }) => callId === String(number)),
      ...this.#told.flatMap(([each, seen]) => (each === number ? seen : [])),
    ];
    return {
      requests: parts.flatMap(({ requests }) => requests),
      crashes: parts.flatMap(({ crashes }) => crashes),
      caught: parts.flatMap(({ caught = [] }) => caught),
      printed: parts.some(({ printed }) => printed) ? parts.flatMap(({ printed = [] }) => printed) : undefined,
      otherAnswers: parts.find(({ otherAnswers }) => otherAnswers)?.otherAnswers,
    };
  }

  /** The variables that it has looked for. */
  lookUps(): TappedCopy {
    return this.#reader.copy(this.#setup.name);
  }

  backgroundRequests(): SentRequest[] {
    return this.#reader.backgroundRequests();
  }

  /** What the launcher and the guards have refused since this was last asked. */
  newDenials(withHabitual = false): Denial[] {
    if (!this.#listener.listening) return [];
    const lines = (this.#unfinishedLine + readFileSync(this.#descriptors.read, "utf8")).split("\n");
    this.#unfinishedLine = lines.pop() ?? "";
    return lines
      .filter((line) => /"kind":"(denied|blocked)/.test(line))
      .map(jsonIn)
      .filter(isObject)
      .flatMap(({ kind, act = "connect", target, host }) =>
        kind !== HABITUAL || withHabitual ? ({ act, target: target ?? host } as Denial) : [],
      );
  }

  close(): void {
    if (!this.#listener.listening) return;
    this.#listener.close();
    this.#proxy?.close();
    Object.values(this.#descriptors).forEach(closeSync);
  }

  /** The Node tap says only that it is idle. Python's tells all on its line. */
  async #follow(line: Socket): Promise<void> {
    await eachLine(line, (text) => {
      const event = jsonIn(text) as TapEvent | { kind: "flush" } | undefined;
      if (event?.kind === "idle") this.#lines.set(line, true);
      else if (event?.kind === "guess")
        line.write(`${JSON.stringify({ guesses: guessesAsJson(event.name, event.id, event.line) })}\n`);
      else if (event?.kind === "flush") line.write("{}\n");
      else if (event?.kind === "settled") this.#noteSettled(event);
      else if (event && event.kind !== "started") this.#append(event);
    });
    this.#lines.delete(line);
  }

  #noteSettled({ crashes, caught, requests, hasOtherAnswers }: Settled): void {
    const { number = 0, args } = this.#call ?? {};
    // Python code looks a name up in a table to learn whether it is there.
    const weighed = crashes.map((crash) =>
      crash.name === "KeyError" && argumentsIn(crash.message, args as JsonObject).length > 0
        ? { ...crash, kind: "unparsable" as const }
        : crash,
    );
    this.#told.push([
      number,
      { crashes: weighed, caught, requests, otherAnswers: hasOtherAnswers ? "on-failure" : undefined },
    ]);
  }

  #append(event: object): void {
    const line = JSON.stringify({ ...event, at: Date.now(), instance: this.#setup.name });
    if (this.#listener.listening) appendFileSync(this.#descriptors.write, `${line}\n`);
  }
}
