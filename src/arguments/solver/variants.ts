import { isSelector } from "../../evidence/selectors.ts";
import type { JsonObject } from "../../system/values.ts";
import { branches } from "./branches.ts";
import { wordsOf } from "./formats.ts";
import { declaredNames, propertyPlace, propertySchemas } from "./properties.ts";
import { allowedLiterals, allowedTypes } from "./propose.ts";
import type { Schema, SchemaDocument } from "./schema.ts";
import { fingerprint, type Search, TOP } from "./search.ts";
import { detach, solve } from "./solve.ts";
import type { Accepts } from "./validator.ts";
import { createSearch } from "./values.ts";

const MAX_ACTIONS = 40;
const MAX_OPTIONS = 12;

/** Valid argument sets that each differ from a base in one choice, and in what that choice forces. */
export interface Variants {
  /** Another value of a selector, or another branch of the whole schema. */
  actions: JsonObject[];
  /** Another literal, boolean or union branch of any other parameter. */
  options: JsonObject[];
}

export function variantsOf(base: JsonObject, document: SchemaDocument, accepts: Accepts): Variants {
  const search = createSearch(document, accepts);
  const shapes = branches([document.root], search);
  const seen = new Set([fingerprint(base)]);

  function firstNew(changes: Iterable<JsonObject>, limit: number): JsonObject[] {
    const variants: JsonObject[] = [];
    for (const variant of changes) {
      if (seen.has(fingerprint(variant))) continue;
      seen.add(fingerprint(variant));
      if (variants.push(detach(variant)) === limit) break;
    }
    return variants;
  }

  function* solved(demands: Schema[]): Generator<JsonObject> {
    const made = solve(document, accepts, demands);
    if ("args" in made) yield made.args;
  }

  function* otherValues(parts: Schema[], names: string[]): Generator<JsonObject> {
    const isBaseShape = accepts(parts, base);
    for (const name of names) {
      for (const value of choices(parts, name, base, search)) {
        if (Object.hasOwn(base, name) && fingerprint(value) === fingerprint(base[name])) continue;
        const changed = { ...base, [name]: value };
        if (isBaseShape && accepts([document.root], changed)) yield changed;
        else yield* solved([...parts, { required: [name], properties: { [name]: { enum: [value] } } }]);
      }
    }
  }

  function* actions(): Generator<JsonObject> {
    for (const parts of shapes) yield* otherValues(parts, selectorsIn(declaredNames(parts)));
    if (shapes.length > 1) for (const parts of shapes) yield* solved(parts);
  }

  const baseShape = shapes.find((parts) => accepts(parts, base)) ?? [];
  const others = declaredNames(baseShape).filter((name) => !maySelect(name));
  return { actions: firstNew(actions(), MAX_ACTIONS), options: firstNew(otherValues(baseShape, others), MAX_OPTIONS) };
}

/** Each literal of a parameter, both booleans, and one value for each other branch of its union. */
function* choices(parts: Schema[], name: string, base: JsonObject, search: Search): Generator {
  const alternatives = branches(propertySchemas(parts, name), search);
  for (const alternative of alternatives) {
    const literals = allowedLiterals(alternative);
    if (literals) {
      yield* literals.filter(isWorthSending);
      continue;
    }
    const isTyped = alternative.some((part) => part.type);
    const types = isTyped ? allowedTypes(alternative).filter((type) => type !== "null") : [];
    for (const type of types) {
      const narrowed = [...alternative, { type: [type] }];
      if (type === "boolean") yield* [false, true];
      else if (alternatives.length * types.length > 1 && !search.accepts(narrowed, base[name])) {
        yield* [search.values(narrowed, propertyPlace(parts, name, TOP))(0)].filter(isWorthSending);
      }
    }
  }
}

function isWorthSending(value: unknown): boolean {
  return value !== undefined && value !== null && value !== "";
}

/** Shorter names first, so that `action` comes before `contentType`. */
function selectorsIn(names: string[]): string[] {
  return names.filter(maySelect).sort((a, b) => wordsOf(a).length - wordsOf(b).length);
}

/** A name such as `contentType` may choose what a tool does too. */
export function maySelect(name: string): boolean {
  return wordsOf(name).some(isSelector);
}
