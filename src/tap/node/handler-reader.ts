import { type CopyDifference, type HandlerName, handlerLabel, type HandlerRun } from "../../evidence/handler.ts";
import type { DenialReader } from "./denial-reader.ts";
import type { TapEvent } from "./events.ts";
import type { HandlerShape } from "./handler-events.ts";

/** What one staged copy's handlers have shown, in memory that does not grow with the number of their runs. */
export interface TappedHandlers {
  /** Each distinct registration. */
  shapes: HandlerShape[];
  /** By a handler's label, its first run of each sort. */
  samples: Map<string, Map<string, HandlerRun>>;
  differences: CopyDifference[];
  absentApi: string[];
  /** Its `register` asked which of the host's copies it is. */
  readMode?: boolean;
}

export interface TappedHandlerRun extends HandlerName {
  instance: string;
  startedAt: number;
  /** It has given the event loop back at least once. */
  yielded: boolean;
  /** Absent while it has not settled. */
  result?: HandlerRun;
}

const MAX_SAMPLES = 10;
const MAX_RECENT = 10_000;

/** The part of the tap's reports that concerns handlers. */
export class HandlerReader {
  readonly #instances = new Map<string, TappedHandlers>();
  readonly #open = new Map<number, TappedHandlerRun>();
  readonly #denials: DenialReader;
  #recent: TappedHandlerRun[] = [];

  constructor(denials: DenialReader) {
    this.#denials = denials;
  }

  of(instance: string): TappedHandlers {
    const handlers = this.#instances.get(instance) ?? {
      shapes: [],
      samples: new Map(),
      differences: [],
      absentApi: [],
    };
    this.#instances.set(instance, handlers);
    return handlers;
  }

  /** The runs that began since `forgetRecent`. */
  recent(): TappedHandlerRun[] {
    return this.#recent;
  }

  unsettled(): TappedHandlerRun[] {
    return [...this.#open.values()];
  }

  forgetRecent(): void {
    this.#recent = [];
  }

  /** Takes over a run from another process. */
  adopt(run: TappedHandlerRun & { result: HandlerRun }): void {
    this.#recent.push(run);
    this.#sample(run, run.result);
  }

  apply(event: TapEvent): void {
    switch (event.kind) {
      case "handler":
        this.of(event.instance).shapes.push(event.shape);
        break;
      case "absent-api":
        this.of(event.instance).absentApi.push(event.path);
        break;
      case "read-mode":
        this.of(event.instance).readMode = true;
        break;
      case "copies-differ":
        this.of(event.instance).differences.push(event.difference);
        break;
      case "handler-started": {
        const run = { ...event.handler, instance: event.instance, startedAt: event.at, yielded: false };
        this.#open.set(event.run, run);
        if (this.#recent.length < MAX_RECENT) this.#recent.push(run);
        break;
      }
      case "handler-yielded":
        Object.assign(this.#open.get(event.run) ?? {}, { yielded: true });
        break;
      case "handler-settled":
        this.#settle(event.run, event.result);
    }
  }

  #settle(number: number, settled: HandlerRun): void {
    const run = this.#open.get(number);
    if (!run) return;
    this.#open.delete(number);
    const denied = this.#denials.ofRun(number);
    const result = denied.denials.length > 0 ? { ...settled, ...denied, wentOutside: true } : settled;
    run.result = result;
    this.#sample(run, result);
  }

  #sample(run: TappedHandlerRun, result: HandlerRun): void {
    const { samples } = this.of(run.instance);
    const sorts = samples.get(handlerLabel(run)) ?? new Map<string, HandlerRun>();
    samples.set(handlerLabel(run), sorts);
    const { isStop, isStep, outcome, crashes, readMadeUpInput, sharesDenials, wentOutside } = result;
    const answer = outcome?.kind === "returned" && [
      Object.keys(outcome.fields),
      outcome.declined?.slice(0, 20),
      outcome.hasEnded,
    ];
    const sort = JSON.stringify([
      isStop,
      isStep,
      outcome?.kind,
      answer,
      crashes.map(({ at }) => at),
      readMadeUpInput,
      sharesDenials,
      wentOutside,
    ]);
    if (!sorts.has(sort) && (sorts.size < MAX_SAMPLES || outcome?.kind !== "returned")) sorts.set(sort, result);
  }
}
