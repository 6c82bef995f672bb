import { isObject, type JsonObject } from "../../system/values.ts";
import type { FoundHandle } from "./find-handles.ts";
import type { Operation, Want } from "./operations.ts";
import type { PlannedCall } from "./planned-call.ts";

export interface KnownHandle extends FoundHandle {
  source: Source;
}

/** The call that gave a handle. */
export interface Source {
  operation: Operation;
  /** Before an output got a path of its own. */
  args: JsonObject;
  call: PlannedCall;
  answer: string;
  round: number;
  throughStandIn: boolean;
}

/** An operation's arguments with handles that other calls gave. */
export interface Binding {
  args: JsonObject;
  fewest: JsonObject;
  matches: Match[];
  /** The handle of the thing that the call is about, as opposed to what that belongs to. */
  target: KnownHandle;
  score: number;
}

interface Match {
  want: Want;
  handle: KnownHandle;
  /** In the parameter's type. */
  value: unknown;
  score: number;
  /** It is of the kind and of the thing that the parameter asks for. */
  isSure: boolean;
}

const MATCHES_PER_WANT = 3;
const VALIDATED_PER_WANT = 12;

/** The handles that a plugin's tools gave, and which of them suit a parameter. */
export class KnownHandles {
  readonly #known: KnownHandle[] = [];
  readonly #gone = new Set<KnownHandle>();
  /** Words in the name of every tool, which tell nothing apart. */
  readonly #common: string[];

  constructor(operations: Operation[]) {
    this.#common = (operations[0]?.nouns ?? []).filter((noun) => operations.every(({ nouns }) => nouns.includes(noun)));
  }

  add(handles: KnownHandle[]): void {
    this.#known.push(...handles);
  }

  /** Two kinds of thing may both have a number 1, so only handles of the same thing go with it. */
  markGone(target: KnownHandle): void {
    const madeWith = target.source.operation.effect === "create" ? target.source : undefined;
    for (const handle of this.#known) {
      const isSameThing = this.#likeness(this.#thingOf(target), this.#thingOf(handle)) > 0;
      if (isSameThing && (handle.value === target.value || handle.source === madeWith)) this.#gone.add(handle);
    }
  }

  isSameThing(one: Operation, other: Operation): boolean {
    return this.#likeness(one.nouns, other.nouns) === 1;
  }

  isGone(handle: KnownHandle): boolean {
    return this.#gone.has(handle);
  }

  /** The likeliest first. One that is `stuck` also gets handles that nothing but their kind speaks for. */
  bindings(operation: Operation, { stuck, called }: { stuck: boolean; called: boolean }): Binding[] {
    // The stand-in takes any id, so its own are worth a call only after another was declined.
    const usable = this.#known.filter(
      ({ source }) => source.operation !== operation && (called || !source.throughStandIn),
    );
    const matchesOf = (isLenient: (want: Want) => boolean): Match[][] =>
      operation.wants
        .map((want) => this.#matches(operation, want, usable, isLenient(want)))
        .filter(({ length }) => length > 0);
    const likely = matchesOf(
      ({ kind, nouns, isRequired }) => (kind === "id" && (isRequired || nouns.length === 0)) || (stuck && isRequired),
    );
    const lists = likely.length > 0 || !stuck ? likely : matchesOf(() => true);
    const best = lists.flatMap((matches) => matches.slice(0, 1));
    const others = lists.flatMap((matches, index) => matches.slice(1).map((match) => best.with(index, match)));
    return [best, ...others].flatMap((matches) => bind(operation, matches) ?? []).sort((a, b) => b.score - a.score);
  }

  #matches(operation: Operation, want: Want, usable: KnownHandle[], isLenient: boolean): Match[] {
    const isOwn = want.nouns.length === 0 || this.#likeness(want.nouns, operation.nouns) === 1;
    if (operation.effect === "create" && want.kind !== "id" && isOwn) return [];
    const thing = want.nouns.length > 0 ? want.nouns : operation.nouns;
    const ranked = usable
      .flatMap((handle) => {
        const { operation: source } = handle.source;
        const bySource = this.#likeness(thing, source.nouns);
        const likeness =
          handle.nouns.length > 0 ? Math.max(this.#likeness(thing, handle.nouns), bySource / 3) : bySource;
        const isSameKind = handle.kind === want.kind;
        const isKin = isSameKind || [handle.kind, want.kind].includes("key");
        if (!isLenient && (likeness === 0 || !isKin)) return [];
        const kindScore = isSameKind ? 6 : isKin ? 2 : 0;
        return {
          handle,
          isSure: isSameKind && likeness === 1,
          score: 8 * likeness + kindScore + Number(source.effect === "create") - 2 * Number(this.isGone(handle)),
        };
      })
      .sort((a, b) => b.score - a.score);
    return ranked
      .filter(({ handle }, index) => ranked.findIndex((other) => other.handle.value === handle.value) === index)
      .slice(0, VALIDATED_PER_WANT)
      .flatMap(({ handle, score, isSure }) => {
        const value = spellings(handle.value, valueOf(operation.args, want)).find((each) =>
          operation.accepts(withValue(operation.args, want, each)),
        );
        return value === undefined ? [] : { want, handle, value, score, isSure };
      })
      .slice(0, MATCHES_PER_WANT);
  }

  #thingOf({ nouns, source }: KnownHandle): string[] {
    return nouns.length > 0 ? nouns : source.operation.nouns;
  }

  /** From 0 to 1. `doc` is like `document`. */
  #likeness(these: string[], those: string[]): number {
    const [a = [], b = []] = [these, those].map((nouns) =>
      [...new Set(nouns)].filter((noun) => !this.#common.includes(noun)),
    );
    if (a.length + b.length === 0) return 1;
    const shared = a.filter((one) => b.some((other) => one.startsWith(other) || other.startsWith(one))).length;
    return shared / Math.max(a.length, b.length);
  }
}

function bind(operation: Operation, matches: Match[]): Binding | undefined {
  const [latest] = matches.toSorted((a, b) => b.handle.source.round - a.handle.source.round || b.score - a.score);
  if (!latest) return undefined;
  const filled = (args: JsonObject): JsonObject =>
    matches.reduce(
      (rest, { want, value }) => withValue({ [want.parameter]: operation.args[want.parameter], ...rest }, want, value),
      args,
    );
  // An optional id that is invented would spoil a call whose others are real.
  const invented = operation.wants
    .filter(
      ({ kind, isRequired, parameter }) =>
        kind === "id" && !isRequired && !matches.some(({ want }) => want.parameter === parameter),
    )
    .map(({ parameter }) => parameter);
  const all = filled(operation.args);
  const trimmed = Object.fromEntries(Object.entries(all).filter(([name]) => !invented.includes(name)));
  const args = [trimmed, all].find((each) => operation.accepts(each));
  if (!args) return undefined;
  const fewest = filled(operation.fewest);
  return {
    args,
    fewest: operation.accepts(fewest) ? fewest : args,
    matches,
    target: latest.handle,
    score: matches.reduce((sum, { score }) => sum + score, 0),
  };
}

function spellings(text: string, invented: unknown): unknown[] {
  if (Array.isArray(invented)) return spellings(text, invented[0]).map((item) => [item]);
  const numbers = /^\d{1,15}$/.test(text) ? [Number(text)] : [];
  return typeof invented === "number" ? [...numbers, text] : [text, ...numbers];
}

function valueOf(args: JsonObject, { parameter, field }: Want): unknown {
  const value = args[parameter];
  return field !== undefined && isObject(value) ? value[field] : value;
}

function withValue(args: JsonObject, { parameter, field }: Want, value: unknown): JsonObject {
  const before = args[parameter];
  return { ...args, [parameter]: field !== undefined && isObject(before) ? { ...before, [field]: value } : value };
}
