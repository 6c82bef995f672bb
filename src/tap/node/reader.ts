import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import type { Crash, Execution, SentRequest } from "../../evidence/call.ts";
import type { RegisteredTool, Registration, ToolFactory } from "../../evidence/plugin.ts";
import type { Searcher } from "../../evidence/setting.ts";
import { groupBy } from "../../system/group-by.ts";
import { unique } from "../../system/values.ts";
import { DenialReader } from "./denial-reader.ts";
import type { TapEvent } from "./events.ts";
import { HandlerReader } from "./handler-reader.ts";

export interface TappedRun extends Execution {
  /** The staged copy whose code ran. */
  instance: string;
  callId: string;
  tool: string;
  startedAt: number;
  /** It has given the event loop back at least once. */
  yielded: boolean;
  requests: SentRequest[];
  blockedHosts: string[];
  number: number;
}

/** What a copy of a plugin has shown of itself, even if it never got as far as `register`. */
export interface TappedCopy {
  /** Absent until its `register` has run. */
  registration: Registration | undefined;
  /** What `register` threw. */
  error?: string;
  crash?: Crash;
  unsetVariables: string[];
  /** Those that it was given because it looked for them. */
  madeUpVariables: Record<string, string>;
}

interface Vitals {
  /** The plugin whose import, `register` or factory has the main thread now. */
  loading?: Extract<TapEvent, { kind: "loading" }>;
  fatal?: Extract<TapEvent, { kind: "fatal" }>;
  /** A signal to stop that the gateway has caught, and that no plugin sent. */
  signal?: string;
  isBusy?: boolean;
}

interface Instance extends Omit<Registration, "tools" | "factories">, Omit<TappedCopy, "registration"> {
  registered: boolean;
  tools: Map<string, RegisteredTool>;
  factories: Map<string, ToolFactory>;
}

/** What the tap has reported so far. Each method first catches up with its file. */
export class TapReader {
  readonly #file: string;
  readonly #instances = new Map<string, Instance>();
  readonly #runs = new Map<number, TappedRun>();
  readonly #denials = new DenialReader();
  readonly #handlers = new HandlerReader(this.#denials);
  readonly #backgroundRequests: SentRequest[] = [];
  readonly #lookUps: Extract<TapEvent, { kind: "looked-up" }>[] = [];
  readonly #vitals: Vitals = {};
  #position = 0;

  constructor(file: string) {
    this.#file = file;
  }

  copy(instance: string): TappedCopy {
    const { registered, tools, factories, error, crash, madeUpVariables, ...rest } =
      this.#catchUp().#instance(instance);
    const registration = { ...rest, tools: [...tools.values()], factories: [...factories.values()] };
    const { unsetVariables } = rest;
    return { registration: registered ? registration : undefined, error, crash, unsetVariables, madeUpVariables };
  }

  searchers(instance: string): Searcher[] {
    const { factories } = this.#catchUp().#instance(instance);
    const own = this.#lookUps.filter((event) => event.instance === instance);
    return groupBy(own, ({ by }) => by).map((events) => {
      const { tool, factory } = events[0].by;
      const lookUps = events.map(({ lookUp }) => lookUp);
      return { tool, factory: factory === undefined ? undefined : factories.get(factory), lookUps };
    });
  }

  handlers(): HandlerReader {
    return this.#catchUp().#handlers;
  }

  denials(): DenialReader {
    return this.#catchUp().#denials;
  }

  /** The runs since `forgetRuns`. */
  runs(): TappedRun[] {
    return [...this.#catchUp().#runs.values()];
  }

  /** The first requests that the stand-in answered outside any call, as when a plugin starts. */
  backgroundRequests(): SentRequest[] {
    return this.#catchUp().#backgroundRequests;
  }

  forgetRuns(): void {
    this.#catchUp().#runs.clear();
    this.#denials.forgetCalls();
    this.#handlers.forgetRecent();
  }

  vitals(): Vitals {
    return this.#catchUp().#vitals;
  }

  #catchUp(): this {
    const descriptor = openSync(this.#file, "a+");
    try {
      const bytes = Buffer.alloc(fstatSync(descriptor).size - this.#position);
      const length = readSync(descriptor, bytes, { position: this.#position });
      const wholeLines = bytes.subarray(0, bytes.subarray(0, length).lastIndexOf("\n") + 1);
      this.#position += wholeLines.length;
      for (const line of wholeLines.toString().split("\n")) if (line) this.#apply(JSON.parse(line) as TapEvent);
    } finally {
      closeSync(descriptor);
    }
    return this;
  }

  #apply(event: TapEvent): void {
    this.#denials.apply(event);
    this.#handlers.apply(event);
    switch (event.kind) {
      case "loading":
        this.#vitals.loading = event;
        break;
      case "loaded":
        this.#vitals.loading = undefined;
        break;
      case "registered":
        Object.assign(this.#instance(event.instance), { registered: true, error: event.error, crash: event.crash });
        break;
      case "tool":
        this.#instance(event.instance).tools.set(event.tool.name, event.tool);
        break;
      case "factory": {
        // The host registers a plugin several times, and runs the factories of only one.
        const { factories } = this.#instance(event.instance);
        if (event.factory.outcome !== "not-run" || !factories.has(event.key)) factories.set(event.key, event.factory);
        break;
      }
      case "nameless":
        this.#instance(event.instance).nameless = event.amount;
        break;
      case "read-settings": {
        const instance = this.#instance(event.instance);
        const isAll = instance.settingsRead === "all" || event.names === "all";
        instance.settingsRead = isAll ? "all" : unique([instance.settingsRead, event.names].flat());
        break;
      }
      case "looked-up":
        this.#lookUps.push(event);
        break;
      case "read-host-config":
        this.#instance(event.instance).readHostConfig = true;
        break;
      case "unset-variable":
        this.#instance(event.instance)[event.inCall ? "unsetVariablesInCalls" : "unsetVariables"].push(event.name);
        break;
      case "made-up-variable":
        this.#instance(event.instance).madeUpVariables[event.name] = event.value;
        break;
      case "request":
        Object.assign(this.#runs.get(event.run)?.requests ?? [], { [event.index]: event.request });
        break;
      case "background-request":
        this.#backgroundRequests.push(event.request);
        break;
      case "started": {
        const { kind: _kind, run, at, ...names } = event;
        this.#runs.set(run, {
          ...names,
          startedAt: at,
          yielded: false,
          reads: [],
          readEverything: false,
          misplacedReads: [],
          crashes: [],
          requests: [],
          blockedHosts: [],
          number: run,
        });
        break;
      }
      case "yielded":
        Object.assign(this.#runs.get(event.run) ?? {}, { yielded: true });
        break;
      case "settled": {
        const { kind: _kind, at: _at, run, ...execution } = event;
        Object.assign(this.#runs.get(run) ?? {}, execution);
        break;
      }
      case "blocked":
        for (const { callId, blockedHosts } of this.#runs.values())
          if (callId === event.callId && blockedHosts.length < 1000) blockedHosts.push(event.host);
        break;
      case "load":
        this.#vitals.isBusy = event.isBusy;
        break;
      case "signalled":
        this.#vitals.signal = event.signal;
        break;
      case "fatal":
        this.#vitals.fatal = event;
    }
  }

  #instance(name: string): Instance {
    const instance = this.#instances.get(name) ?? {
      registered: false,
      tools: new Map(),
      factories: new Map(),
      nameless: 0,
      settingsRead: [],
      readHostConfig: false,
      unsetVariables: [],
      unsetVariablesInCalls: [],
      madeUpVariables: {},
    };
    this.#instances.set(name, instance);
    return instance;
  }
}
