import { isDeepStrictEqual } from "node:util";
import { isSelector } from "../../evidence/selectors.ts";
import { branches, typesOf } from "../../system/schema/branches.ts";
import type { Schema } from "../../system/schema/schema.ts";
import { isObject, type JsonObject, wordsOf } from "../../system/values.ts";
import { declaredNames, propertyPlace, propertySchemas } from "./objects.ts";
import { detach, type Search, TOP } from "./search.ts";
import { literalsInOrder } from "./values.ts";

const MAX_ACTIONS = 40;
const MAX_OPTIONS = 24;
/** A longer list, as of countries, is data, and one or two of it show as much as all. */
const MAX_SMALL_ENUM = 8;

/** Valid argument sets that each differ from a base in one choice, and in what that choice forces. */
export interface Variants {
  /** Another value of a selector, or another branch of the whole schema. */
  actions: JsonObject[];
  /** Another literal, boolean or union branch of any other parameter. */
  options: JsonObject[];
}

export function variantsOf(base: JsonObject, search: Search): Variants {
  const { accepts, document } = search;
  const shapes = branches([document.root], document);
  const seen = [base];
  const solved = (demands: Schema[]): unknown => search.valueFor([...demands, { type: ["object"] }], TOP);

  function firstNew(changes: Iterable<unknown>, limit: number): JsonObject[] {
    const start = seen.length;
    for (const variant of changes) {
      if (!isObject(variant) || seen.some((earlier) => isDeepStrictEqual(earlier, variant))) continue;
      if (seen.push(detach(variant)) - start === limit) break;
    }
    return seen.slice(start);
  }

  function* otherValues(parts: Schema[], names: string[]): Generator {
    for (const name of names) {
      for (const value of choices(parts, name, base[name], search)) {
        if (value === undefined || value === null || value === "" || isDeepStrictEqual(value, base[name])) continue;
        const changed = { ...base, [name]: value };
        if (accepts(parts, base) && accepts([document.root], changed)) yield changed;
        else yield solved([...parts, { required: [name], properties: { [name]: { enum: [value] } } }]);
      }
    }
  }

  function* actions(): Generator {
    // Shorter names first, so that `action` comes before `contentType`.
    const byLength = (a: string, b: string): number => wordsOf(a).length - wordsOf(b).length;
    for (const parts of shapes) yield* otherValues(parts, declaredNames(parts).filter(maySelect).sort(byLength));
    if (shapes.length > 1) for (const parts of shapes) yield solved(parts);
  }

  const baseShape = shapes.find((parts) => accepts(parts, base)) ?? [];
  const others = declaredNames(baseShape).filter((name) => !maySelect(name));
  return { actions: firstNew(actions(), MAX_ACTIONS), options: firstNew(otherValues(baseShape, others), MAX_OPTIONS) };
}

/** Each literal of a parameter, both booleans, and one value for each other branch of its union. */
function* choices(parts: Schema[], name: string, current: unknown, search: Search): Generator {
  for (const alternative of branches(propertySchemas(parts, name), search.document)) {
    const literals = literalsInOrder(alternative);
    yield* literals?.slice(0, maySelect(name) || literals.length <= MAX_SMALL_ENUM ? Infinity : 2) ?? [];
    for (const type of !literals && alternative.some((part) => part.type) ? typesOf(alternative) : []) {
      const narrowed = [...alternative, { type: [type] }];
      if (type === "boolean") yield* [false, true];
      else if (current !== undefined && !search.accepts(narrowed, current))
        yield search.valueFor(narrowed, propertyPlace(parts, name, TOP));
    }
  }
}

/** A name such as `contentType` may choose what a tool does too. */
export function maySelect(name: string): boolean {
  return wordsOf(name).some(isSelector);
}
