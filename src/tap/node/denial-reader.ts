import { type Denial, withDenial } from "../../evidence/denial.ts";
import type { TapEvent } from "./events.ts";

/** A denial with all the work that may have caused it. */
interface Entry extends Denial {
  at: number;
  runs: Run[];
  /** The copy that was loading, or whose code it is known to be. */
  instance: string | undefined;
  isCertain: boolean;
  /** A program or a worker was refused a file, of which the host's own tap knows nothing. */
  isOfOther: boolean;
}

interface Run {
  number: number;
  instance: string;
  kind: "tool" | "service" | "handler";
}

/** A crash follows its cause at once, and a child that was refused something ends a moment later. */
const BEFORE_CRASH_MS = 1000;
const ENTRIES_KEPT = 2000;

/**
 * Tells whose each denial is. The launcher sees every denial and not its cause, so that falls on all the runs that were
 * under way. The tap sees only Node's own, and knows the cause.
 */
export class DenialReader {
  readonly #open = new Map<number, Run>();
  readonly #outsideCalls = new Map<string, Denial[]>();
  #entries: Entry[] = [];
  #loading: string | undefined;

  apply(event: TapEvent): void {
    if (event.kind === "loading") this.#loading = event.instance;
    if (event.kind === "loaded") this.#loading = undefined;
    if (event.kind === "started" || event.kind === "handler-started") {
      const kind = event.kind === "started" ? "tool" : event.handler.kind === "service" ? "service" : "handler";
      this.#open.set(event.run, { number: event.run, instance: event.instance, kind });
    }
    if (event.kind === "settled" || event.kind === "handler-settled") this.#open.delete(event.run);
    if (event.kind === "denied") this.#add(event);
    if (event.kind === "fatal")
      for (const entry of this.#entries)
        if ((event.thrownAt ?? event.at) - entry.at < BEFORE_CRASH_MS && mayBeOf(entry, event.work.instance))
          this.#noteOutsideCalls(event.work.instance, entry);
  }

  /** A hook that is under way says nothing against a tool, but a tool does against a hook. */
  ofRun(number: number): { denials: Denial[]; sharesDenials: boolean | undefined } {
    const own = this.#entries.filter(({ runs }) => runs.some((run) => run.number === number));
    const isShared = ({ runs }: Entry): boolean => {
      const isTool = runs.some((run) => run.number === number && run.kind === "tool");
      return runs.some((run) => run.number !== number && (!isTool || run.kind === "tool"));
    };
    const sure = own.filter((entry) => !isShared(entry));
    const denials = (sure.length > 0 ? sure : own).reduce<Denial[]>(withDenial, []);
    return { denials, sharesDenials: (own.length > 0 && sure.length === 0) || undefined };
  }

  /** Those of a copy's loading, services and timers, and those whose target the host quotes in `complaint`. */
  ofCopy(instance: string, complaint = ""): Denial[] {
    const quoted = this.#entries.filter(({ target }) => complaint.includes(target));
    return quoted.reduce<Denial[]>(withDenial, this.#outsideCalls.get(instance) ?? []);
  }

  /** A call that never settled is no part of later turns. */
  forgetCalls(): void {
    for (const run of this.#open.values()) if (run.kind === "tool") this.#open.delete(run.number);
  }

  #add({ act, target, at, by, isFirstProcess }: Extract<TapEvent, { kind: "denied" }>): void {
    // The launcher has told of the same act, a moment before. It names the first folder that could not be made.
    const isSameAct = (entry: Entry): boolean =>
      !entry.isCertain &&
      !entry.isOfOther &&
      at - entry.at < BEFORE_CRASH_MS &&
      `${target}/`.startsWith(`${entry.target}/`);
    // A call takes only the last, since another call's native code may have been refused the same file just then.
    const told = by ? this.#entries.filter(isSameAct).slice(by.run === undefined ? 0 : -1) : [];
    this.#entries = this.#entries.filter((entry) => !told.includes(entry));
    const runs = [...this.#open.values()].filter(({ number }) => !by || number === by.run);
    const instance = by?.instance ?? this.#loading;
    const isOfOther = !isFirstProcess && (act === "read" || act === "write");
    if (this.#entries.push({ act, target, at, runs, instance, isCertain: by !== undefined, isOfOther }) > ENTRIES_KEPT)
      this.#entries = this.#entries.slice(-ENTRIES_KEPT / 2);
    const isBackground = runs.every(({ kind }) => kind === "service");
    for (const each of [instance ?? [], runs.map((run) => run.instance)].flat())
      if (isBackground || each === this.#loading) this.#noteOutsideCalls(each, { act, target });
  }

  #noteOutsideCalls(instance: string, denial: Denial): void {
    this.#outsideCalls.set(instance, withDenial(this.#outsideCalls.get(instance), denial));
  }
}

function mayBeOf({ instance, isCertain }: Entry, candidate: string): boolean {
  return !isCertain || instance === candidate;
}
