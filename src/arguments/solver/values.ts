import { branches, literalsOf, typesOf } from "../../system/schema/branches.ts";
import {
  collect,
  type JsonType,
  MAX_SCHEMA_DEPTH,
  NEVER,
  NUMBER_BOUNDS,
  type Schema,
  type SchemaDocument,
} from "../../system/schema/schema.ts";
import { fingerprint, isObject, unique } from "../../system/values.ts";
import { isHarmless } from "./addresses.ts";
import { proposeArrays } from "./arrays.ts";
import { addressKind } from "./formats.ts";
import { proposeNumbers } from "./numbers.ts";
import { proposeObjects } from "./objects.ts";
import { giveUp, isShallow, type Place, type Search, UNSATISFIED } from "./search.ts";
import { proposeStrings } from "./strings.ts";
import { createValidator } from "./validator.ts";

const MAX_RECURSION = 2;

/** Each gives guesses, best first. The validator picks among them. */
const PROPOSERS: Record<JsonType, (parts: Schema[], place: Place, search: Search) => Iterable<unknown>> = {
  string: proposeStrings,
  number: proposeNumbers,
  integer: proposeNumbers,
  boolean: () => [false, true],
  object: proposeObjects,
  array: proposeArrays,
  null: () => [null],
};

/** Keywords that show which type was meant where `type` is missing. */
const TELLING_KEYWORDS: [JsonType, readonly (keyof Schema)[]][] = [
  ["object", ["properties", "required", "patternProperties", "additionalProperties", "minProperties"]],
  ["array", ["items", "prefixItems", "contains", "minItems"]],
  ["number", NUMBER_BOUNDS],
];

export function createSearch(document: SchemaDocument): Search {
  const search: Search = {
    document,
    accepts: createValidator(document),
    valueFor(schemas, place, fits = () => true) {
      const earlierCause = search.cause;
      // Empty values make a tool skip its work, so they are the last resort.
      const empty: unknown[] = [];
      for (const value of guesses(schemas, place, search)) {
        if (place.taken?.has(fingerprint(value)) || !search.accepts(schemas, value) || !fits(value)) continue;
        if (!isEmpty(value)) return value;
        empty.push(value);
      }
      if (empty.length > 0) return empty.find((value) => value !== null) ?? null;
      if (search.cause === earlierCause) giveUp(search, place, UNSATISFIED);
      return undefined;
    },
  };
  return search;
}

function* guesses(schemas: Schema[], place: Place, search: Search): Generator {
  if (place.ancestors.length > MAX_SCHEMA_DEPTH)
    return giveUp(search, place, `is nested more than ${MAX_SCHEMA_DEPTH} levels deep`);
  const isRecursive = (part: Schema): boolean =>
    place.ancestors.filter((parts) => parts.includes(part)).length >= MAX_RECURSION;
  const all = branches(schemas, search.document).filter((parts) => !parts.includes(NEVER));
  const finite = all.filter((parts) => !parts.some(isRecursive));
  if (finite.length === 0)
    return giveUp(search, place, all.length > 0 ? "must contain itself without end" : "allows no value");

  // A `$ref` or null is the usual shape of a link in a recursive type.
  const parts = unique(finite.flat());
  if (!isShallow(place) && parts.some(({ $ref }) => $ref) && search.accepts(schemas, null)) return yield null;

  const kind = addressKind(place.name, collect(parts, "format"));
  const examples = collect(parts, "examples")
    .flat()
    .filter((value) => !isEmpty(value) && JSON.stringify(value) !== "{}" && isHarmless(value, kind));
  // An example of the whole arguments would leave optional parameters out, so it comes last.
  if (place.ancestors.length > 0) yield* examples;
  for (const branch of finite) yield* branchGuesses(branch, place, search);
  yield* examples;
}

/** A guess may bring a conditional rule into force, and the guesses that follow it then obey that rule too. */
function* branchGuesses(parts: Schema[], place: Place, search: Search): Generator {
  const literals = literalsInOrder(parts);
  if (literals) return yield* literals;
  const followed = new Set(parts);
  for (const type of likelyTypes(parts)) {
    for (const value of PROPOSERS[type](parts, place, search)) {
      const demanded = consequences(parts, value, search);
      if (!search.accepts(demanded, value) && demanded.some((schema) => !followed.has(schema))) {
        for (const schema of demanded) followed.add(schema);
        for (const stricter of branches([...parts, ...demanded], search.document))
          yield* branchGuesses(stricter, place, search);
      }
      yield value;
    }
  }
}

function consequences(parts: Schema[], value: unknown, { accepts }: Search): Schema[] {
  return parts
    .flatMap((part) => [
      part.if && (accepts([part.if], value) ? part.then : part.else),
      ...Object.entries(part.dependentSchemas ?? {}).map(([name, schema]) =>
        isObject(value) && Object.hasOwn(value, name) ? schema : undefined,
      ),
    ])
    .filter((schema): schema is Schema => schema !== undefined && !parts.includes(schema));
}

/** One that switches a flag on, or may be a real address, comes last. */
export function literalsInOrder(parts: Schema[]): unknown[] | undefined {
  const boldness = (value: unknown): number => Number(value === true || !isHarmless(value));
  return literalsOf(parts)?.toSorted((a, b) => boldness(a) - boldness(b));
}

function likelyTypes(parts: Schema[]): JsonType[] {
  if (parts.some(({ type }) => type)) return typesOf(parts);
  const told = TELLING_KEYWORDS.filter(([, keywords]) =>
    keywords.some((keyword) => collect(parts, keyword).length > 0),
  );
  return unique([...told.map(([type]) => type), ...typesOf(parts)]);
}

function isEmpty(value: unknown): boolean {
  return value === null || value === "" || (Array.isArray(value) && value.length === 0);
}
