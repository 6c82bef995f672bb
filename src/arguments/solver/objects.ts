import type { JsonObject } from "../../system/values.ts";
import { declaredNames, inventedNames, isRecord, propertyPlace, propertySchemas } from "./properties.ts";
import { collect, type Schema, sizeRange } from "./schema.ts";
import {
  isShallow,
  MAX_CHARACTERS,
  MAX_ENTRIES,
  type Place,
  type Proposals,
  type Search,
  type Sequence,
} from "./search.ts";

/** How many values of one property are tried when the object as a whole is rejected. */
const VALUES_PER_PROPERTY = 8;

type ValuesOf = (name: string) => Sequence;

/** The arguments themselves get every optional property that fits; a nested object gets what it needs, and one at least. */
export function proposeObjects(parts: Schema[], place: Place, search: Search): Proposals {
  const { min, max } = sizeRange(parts, "minProperties", "maxProperties");
  if (min > MAX_ENTRIES) {
    search.giveUp(place, `demands ${min} properties, and the limit is ${MAX_ENTRIES}`);
    return [];
  }

  const sequences = new Map<string, Sequence>();
  const valuesOf: ValuesOf = (name) => {
    const values =
      sequences.get(name) ?? search.values(propertySchemas(parts, name), propertyPlace(parts, name, place));
    sequences.set(name, values);
    return values;
  };
  const required = [...new Set(collect(parts, "required").flat())];
  if (required.some((name) => valuesOf(name)(0) === undefined)) return [];

  const isTop = place.ancestors.length === 0;
  if (!isTop && JSON.stringify(required.map((name) => valuesOf(name)(0))).length > MAX_CHARACTERS) {
    search.giveUp(place, `demands more than the limit of ${MAX_CHARACTERS} characters`);
    return [];
  }

  const optional = declaredNames(parts).filter((name) => !required.includes(name));
  const isFillable = (name: string): boolean => valuesOf(name)(0) !== undefined && valuesOf(name)(0) !== "";
  const firstValues = (names: string[]): JsonObject =>
    Object.fromEntries(names.map((name) => [name, valuesOf(name)(0)]));

  /** The required names, and others until there are `count`. */
  function namesUpTo(count: number): string[] {
    const names = new Set(required);
    for (const name of optional) if (names.size < count && isFillable(name)) names.add(name);
    const target = isRecord(parts) ? Math.max(min, Math.min(count, 1)) : min;
    if (names.size >= target) return [...names];
    for (const name of inventedNames(parts, place, search)) if (names.add(name).size >= target) break;
    return [...names];
  }

  /** Adds the optional properties that keep a valid object valid. The second round is for those that need another. */
  function enrich(object: JsonObject): JsonObject {
    if (!isTop || !search.accepts(parts, object)) return object;
    let richest = object;
    for (const name of [...optional, ...optional]) {
      if (Object.hasOwn(richest, name) || !isFillable(name)) continue;
      richest = [...varied(richest, name, valuesOf)].find((richer) => search.accepts(parts, richer)) ?? richest;
    }
    return richest;
  }

  const generousCount = isTop ? Infinity : Math.max(min, isShallow(place) ? 1 : 0);
  const generous = namesUpTo(Math.min(max, generousCount));

  function* fallbacks(): Generator<Iterable<JsonObject>> {
    const sparse = namesUpTo(min);
    yield combinations(isTop ? sparse : generous, valuesOf);
    yield [firstValues(sparse)];
    for (const name of [...sparse, ...optional]) yield varied(firstValues(sparse), name, valuesOf);
    for (const name of optional) yield varied(firstValues([...sparse, ...optional.filter(isFillable)]), name, valuesOf);
  }

  function* allSeries(): Generator<Iterable<JsonObject>> {
    yield [firstValues(generous)];
    for (const series of fallbacks()) yield mapped(series, enrich);
  }
  return allSeries();
}

function* varied(object: JsonObject, name: string, valuesOf: ValuesOf): Generator<JsonObject> {
  for (let index = 0; index < VALUES_PER_PROPERTY && valuesOf(name)(index) !== undefined; index++) {
    yield { ...object, [name]: valuesOf(name)(index) };
  }
}

/** Counts through the values of all properties like an odometer. */
function* combinations(names: string[], valuesOf: ValuesOf): Generator<JsonObject> {
  const wheels = names.map((name) => ({ name, index: 0 }));
  for (let count = 0; count <= 2 * MAX_ENTRIES; count++) {
    yield Object.fromEntries(wheels.map(({ name, index }) => [name, valuesOf(name)(index)]));
    const turning = wheels.find(({ name, index }) => valuesOf(name)(index + 1) !== undefined);
    if (!turning) return;
    turning.index++;
    for (const wheel of wheels.slice(0, wheels.indexOf(turning))) wheel.index = 0;
  }
}

function* mapped(objects: Iterable<JsonObject>, change: (object: JsonObject) => JsonObject): Generator<JsonObject> {
  for (const object of objects) yield change(object);
}
