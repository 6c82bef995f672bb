import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import type { Execution } from "../../evidence/call.ts";
import type { RegisteredTool, Registration, ToolFactory } from "../../evidence/plugin.ts";
import type { TapEvent } from "./events.ts";

export interface TappedRun extends Execution {
  /** The staged copy whose code ran. */
  instance: string;
  callId: string;
  tool: string;
  startedAt: number;
  /** It has given the event loop back at least once. */
  yielded: boolean;
}

interface Instance {
  registered: boolean;
  error?: string;
  tools: Map<string, RegisteredTool>;
  factories: Map<string, ToolFactory>;
  nameless: number;
  readSettings: boolean;
  unsetVariables: string[];
}

/** What the tap has reported so far. Each method first catches up with its file. */
export class TapReader {
  readonly #file: string;
  readonly #instances = new Map<string, Instance>();
  readonly #runs = new Map<number, TappedRun>();
  #blocked: Extract<TapEvent, { kind: "blocked" }>[] = [];
  #loading: Extract<TapEvent, { kind: "loading" }> | undefined;
  #fatal: Extract<TapEvent, { kind: "fatal" }> | undefined;
  #signal: string | undefined;
  #position = 0;

  constructor(file: string) {
    this.#file = file;
  }

  /** Absent for a plugin whose `register` has not run. */
  registration(instance: string): (Registration & { error?: string }) | undefined {
    const { registered, tools, factories, ...rest } = this.#catchUp().#instance(instance);
    return registered ? { ...rest, tools: [...tools.values()], factories: [...factories.values()] } : undefined;
  }

  /** The runs since `forgetRuns`. */
  runs(): TappedRun[] {
    return [...this.#catchUp().#runs.values()];
  }

  blockedHosts(callId: string): string[] {
    return this.#catchUp()
      .#blocked.filter((event) => event.callId === callId)
      .map(({ host }) => host);
  }

  forgetRuns(): void {
    this.#catchUp().#runs.clear();
    this.#blocked = [];
  }

  /** The plugin whose import, `register` or factory has the main thread now. */
  loading(): Extract<TapEvent, { kind: "loading" }> | undefined {
    return this.#catchUp().#loading;
  }

  fatal(): Extract<TapEvent, { kind: "fatal" }> | undefined {
    return this.#catchUp().#fatal;
  }

  /** A signal to stop that the gateway has caught, and that no plugin sent. */
  signal(): string | undefined {
    return this.#catchUp().#signal;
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
    switch (event.kind) {
      case "loading":
        this.#loading = event;
        break;
      case "loaded":
        this.#loading = undefined;
        break;
      case "registered":
        Object.assign(this.#instance(event.instance), { registered: true, error: event.error });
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
      case "read-settings":
        this.#instance(event.instance).readSettings = true;
        break;
      case "unset-variable":
        this.#instance(event.instance).unsetVariables.push(event.name);
        break;
      case "started": {
        const { run, instance, plugin, tool, callId, at } = event;
        this.#runs.set(run, {
          instance,
          plugin,
          tool,
          callId,
          startedAt: at,
          yielded: false,
          reads: [],
          readEverything: false,
        });
        break;
      }
      case "yielded":
        Object.assign(this.#runs.get(event.run) ?? {}, { yielded: true });
        break;
      case "settled": {
        const { reads, readEverything, outcome } = event;
        Object.assign(this.#runs.get(event.run) ?? {}, { reads, readEverything, outcome });
        break;
      }
      case "blocked":
        if (this.#blocked.length < 1000) this.#blocked.push(event);
        break;
      case "signalled":
        this.#signal = event.signal;
        break;
      case "fatal":
        this.#fatal = event;
    }
  }

  #instance(name: string): Instance {
    const instance = this.#instances.get(name) ?? {
      registered: false,
      tools: new Map(),
      factories: new Map(),
      nameless: 0,
      readSettings: false,
      unsetVariables: [],
    };
    this.#instances.set(name, instance);
    return instance;
  }
}
