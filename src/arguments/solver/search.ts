import type { Schema } from "./schema.ts";
import type { Accepts } from "./validator.ts";

/** The most items in an array, or properties in an object. */
export const MAX_ENTRIES = 1_000;
/** The longest string, and the longest array or nested object written as JSON. */
export const MAX_CHARACTERS = 100_000;
/** Below this depth only what is required is filled in, which keeps recursive schemas small. */
const GENEROUS_DEPTH = 4;

/** Where in the arguments a value goes. */
export interface Place {
  /** The nearest property name, which strings are named after. */
  name: string;
  /** Such as `filter.tags[0]`; empty for the arguments themselves. */
  path: string;
  /** The schemas of each enclosing value, outermost first. */
  ancestors: Schema[][];
}

export const TOP: Place = { name: "value", path: "", ancestors: [] };

export interface Search {
  definitions: Map<string, Schema>;
  accepts: Accepts;
  /** Distinct values that all of `schemas` accept, best first. */
  values(schemas: Schema[], place: Place): Sequence;
  /** Records why `place` gets no value. The latest such cause explains a failed search. */
  giveUp(place: Place, reason: string): void;
}

/** Series of guesses, best first. One may be endless: it is left when it keeps missing. */
export type Proposals = Iterable<Iterable<unknown>>;

/** Computed as far as it is read, and undefined past its end. */
export type Sequence = (index: number) => unknown;

export function toSequence(source: Iterator<unknown>): Sequence {
  const known: unknown[] = [];
  return (index) => {
    while (known.length <= index) {
      const next = source.next();
      if (next.done) break;
      known.push(next.value);
    }
    return known[index];
  };
}

export function isShallow(place: Place): boolean {
  return place.ancestors.length <= GENEROUS_DEPTH;
}

/** Equal for equal JSON values, whatever the order of their keys. */
export function fingerprint(value: unknown): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(fingerprint).join()}]`;
  const entries = Object.entries(value).map(([key, child]) => `${JSON.stringify(key)}:${fingerprint(child)}`);
  return `{${entries.sort().join()}}`;
}
