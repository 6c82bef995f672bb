import { isHarmless } from "./addresses.ts";
import { proposeArrays } from "./arrays.ts";
import { proposeNumbers } from "./numbers.ts";
import { proposeObjects } from "./objects.ts";
import { collect, JSON_TYPES, type JsonType, NUMBER_BOUNDS, type Schema } from "./schema.ts";
import { fingerprint, type Place, type Proposals, type Search } from "./search.ts";
import { proposeStrings } from "./strings.ts";

const PROPOSERS: Record<JsonType, (parts: Schema[], place: Place, search: Search) => Proposals> = {
  string: proposeStrings,
  number: (parts) => proposeNumbers(parts, "number"),
  integer: (parts) => proposeNumbers(parts, "integer"),
  boolean: () => [[false, true]],
  object: proposeObjects,
  array: proposeArrays,
  null: () => [[null]],
};

/** Keywords that show which type was meant where `type` is missing. */
const TELLING_KEYWORDS: [JsonType, readonly (keyof Schema)[]][] = [
  ["object", ["properties", "required", "patternProperties", "additionalProperties", "minProperties"]],
  ["array", ["items", "prefixItems", "contains", "minItems"]],
  ["number", NUMBER_BOUNDS],
];

/** Series of guesses at a value that fits all of `parts`. The caller validates them. */
export function* propose(parts: Schema[], place: Place, search: Search): Proposals {
  const literals = allowedLiterals(parts);
  // Each is a series of its own, so that no run of misses hides a later one.
  if (literals) return yield* literals.map((literal) => [literal]);
  for (const type of allowedTypes(parts)) yield* PROPOSERS[type](parts, place, search);
}

/** What every `enum` among `parts` lists, or undefined when there is none. */
export function allowedLiterals(parts: Schema[]): unknown[] | undefined {
  const [first, ...others] = collect(parts, "enum");
  const otherSets = others.map((values) => new Set(values.map(fingerprint)));
  const shared = first?.filter((value) => otherSets.every((set) => set.has(fingerprint(value))));
  const isBold = (value: unknown): boolean => value === true || !isHarmless(value);
  return shared && [...shared.filter((value) => !isBold(value)), ...shared.filter(isBold)];
}

export function allowedTypes(parts: Schema[]): JsonType[] {
  const declared = collect(parts, "type");
  if (declared.length === 0) {
    const told = TELLING_KEYWORDS.filter(([, keywords]) =>
      keywords.some((keyword) => collect(parts, keyword).length > 0),
    );
    return [...new Set([...told.map(([type]) => type), ...JSON_TYPES])];
  }
  return [...new Set(declared.flat())].filter((type) =>
    declared.every((types) => types.includes(type) || (type === "integer" && types.includes("number"))),
  );
}
