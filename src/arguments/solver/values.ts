import { isHarmless } from "./addresses.ts";
import { branches, consequences } from "./branches.ts";
import { addressKind } from "./formats.ts";
import { propose } from "./propose.ts";
import { collect, MAX_SCHEMA_DEPTH, type Schema, type SchemaDocument, UnusableSchema } from "./schema.ts";
import { fingerprint, isShallow, type Place, type Search, toSequence } from "./search.ts";
import type { Accepts } from "./validator.ts";

const MAX_MISSES_IN_A_ROW = 64;
const MAX_GUESSES = 50_000;
const MAX_RECURSION = 2;

export type TrackedSearch = Search & { guesses: number; cause?: { sentence: string } };

export function createSearch({ definitions }: SchemaDocument, accepts: Accepts): TrackedSearch {
  const search: TrackedSearch = {
    definitions,
    accepts,
    guesses: 0,
    values: (schemas, place) => toSequence(distinct(validValues(schemas, place, search))),
    giveUp({ path }, reason) {
      search.cause = { sentence: `${path ? `The parameter "${path}"` : "The schema"} ${reason}.` };
    },
  };
  return search;
}

function* validValues(schemas: Schema[], place: Place, search: TrackedSearch): Generator {
  if (place.ancestors.length > MAX_SCHEMA_DEPTH) {
    return search.giveUp(place, `is nested more than ${MAX_SCHEMA_DEPTH} levels deep`);
  }
  const all = branches(schemas, search);
  const finite = all.filter((parts) => !parts.some((part) => timesEntered(part, place) >= MAX_RECURSION));
  if (all.length === 0) return search.giveUp(place, "allows no value");
  if (finite.length === 0) return search.giveUp(place, "must contain itself without end");

  if (!isShallow(place) && isNullableLink(finite) && search.accepts(schemas, null)) yield null;

  // An example of the whole arguments would leave optional parameters out, so it comes last.
  const isTop = place.ancestors.length === 0;
  const examples = usableExamples(finite.flat(), place).filter((value) => search.accepts(schemas, value));
  const invented = finite.map((parts) => branchValues(parts, place, search));
  yield* emptyLast(isTop ? [...invented, examples] : [examples, ...invented]);
}

function* branchValues(parts: Schema[], place: Place, search: TrackedSearch): Generator {
  const earlierCause = search.cause;
  const followed = new Set<Schema>();
  let missed = false;

  for (const series of propose(parts, place, search)) {
    let misses = 0;
    for (const value of series) {
      if (++search.guesses > MAX_GUESSES) {
        throw new UnusableSchema(`The schema is too intricate: ${MAX_GUESSES} guesses gave no valid arguments.`);
      }
      if (search.accepts(parts, value)) {
        misses = 0;
        yield value;
        continue;
      }
      missed = true;
      if (++misses > MAX_MISSES_IN_A_ROW) break;

      const demanded = consequences(parts, value, search);
      if (demanded.every((schema) => followed.has(schema))) continue;
      for (const schema of demanded) followed.add(schema);
      for (const stricter of branches([...parts, ...demanded], search)) yield* branchValues(stricter, place, search);
    }
  }
  // Without a miss there was nothing to try, and whoever found that out has said why.
  if (missed || search.cause === earlierCause) search.giveUp(place, "has rules that no value was found to satisfy");
}

/** Whether these branches are a `$ref` or null, the usual shape of a link in a recursive type. */
function isNullableLink(all: Schema[][]): boolean {
  const parts = all.flat();
  return collect(parts, "$ref").length > 0 && collect(parts, "type").flat().includes("null");
}

function timesEntered(part: Schema, place: Place): number {
  return place.ancestors.filter((parts) => parts.includes(part)).length;
}

function usableExamples(parts: Schema[], place: Place): unknown[] {
  const examples = collect([...new Set(parts)], "examples").flat();
  return examples.filter(
    (value) =>
      !isEmpty(value) &&
      fingerprint(value) !== "{}" &&
      isHarmless(value, addressKind(place.name, collect(parts, "format"))),
  );
}

function* distinct(values: Iterable<unknown>): Generator {
  const seen = new Set<string>();
  for (const value of values) {
    const key = fingerprint(value);
    if (seen.has(key)) continue;
    seen.add(key);
    yield value;
  }
}

/** Empty values make a tool skip its work, so they are the last resort. */
function* emptyLast(sources: Iterable<unknown>[]): Generator {
  const empty: unknown[] = [];
  for (const source of sources) {
    for (const value of source) {
      if (isEmpty(value)) empty.push(value);
      else yield value;
    }
  }
  yield* empty.sort((a, b) => Number(a === null) - Number(b === null));
}

function isEmpty(value: unknown): boolean {
  return value === null || value === "" || (Array.isArray(value) && value.length === 0);
}
