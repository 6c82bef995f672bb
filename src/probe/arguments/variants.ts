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

const MAX_VARIANTS = 12;
const SELECTOR_WORDS = new Set(["action", "mode", "operation", "op", "type", "kind", "command", "method"]);

/** Valid argument sets that each differ from `base` in one choice, and in what that choice forces. */
export function variantsOf(base: JsonObject, document: SchemaDocument, accepts: Accepts): JsonObject[] {
  const seen = new Set([fingerprint(base)]);
  const variants: JsonObject[] = [];
  for (const variant of changes(base, document, accepts)) {
    if (seen.has(fingerprint(variant))) continue;
    seen.add(fingerprint(variant));
    if (variants.push(detach(variant)) === MAX_VARIANTS) break;
  }
  return variants;
}

function* changes(base: JsonObject, document: SchemaDocument, accepts: Accepts): Generator<JsonObject> {
  const search = createSearch(document, accepts);
  const shapes = branches([document.root], search);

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

  for (const parts of shapes) yield* otherValues(parts, selectorsIn(declaredNames(parts)));
  if (shapes.length > 1) for (const parts of shapes) yield* solved(parts);
  const baseShape = shapes.find((parts) => accepts(parts, base)) ?? [];
  yield* otherValues(
    baseShape,
    declaredNames(baseShape).filter((name) => !isSelector(name)),
  );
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
  return names.filter(isSelector).sort((a, b) => wordsOf(a).length - wordsOf(b).length);
}

function isSelector(name: string): boolean {
  return wordsOf(name).some((word) => SELECTOR_WORDS.has(word));
}
