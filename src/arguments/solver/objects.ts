import { collect, compilePattern, NEVER, rangeOf, type Schema } from "../../system/schema/schema.ts";
import { fingerprint, type JsonObject, unique } from "../../system/values.ts";
import {
  giveUp,
  isShallow,
  MAX_CHARACTERS,
  MAX_ENTRIES,
  type Place,
  type Search,
  TOO_LONG,
  UNSATISFIED,
} from "./search.ts";

/** The arguments themselves get every optional property that fits; a nested object gets what it needs, and one at least. */
export function* proposeObjects(parts: Schema[], place: Place, search: Search): Generator<JsonObject> {
  const { min, max } = rangeOf(parts, "minProperties", "maxProperties");
  if (min > MAX_ENTRIES) return giveUp(search, place, `demands ${min} properties, and the limit is ${MAX_ENTRIES}`);
  const valueOf = (name: string, fits?: (value: unknown) => boolean): unknown =>
    search.valueFor(propertySchemas(parts, name), propertyPlace(parts, name, place), fits);

  const required = new Map<string, unknown>();
  for (const name of unique(collect(parts, "required").flat())) {
    if (required.set(name, valueOf(name)).get(name) === undefined) return;
  }

  const isTop = place.ancestors.length === 0;
  if (!isTop && JSON.stringify([...required]).length > MAX_CHARACTERS) return giveUp(search, place, TOO_LONG);
  const count = Math.min(max, Math.max(min, isTop ? Infinity : Number(isShallow(place))));
  const generous = new Map(required);
  const optional = new Set(declaredNames(parts).filter((name) => !required.has(name)));
  for (const name of optional) {
    if (generous.size >= count) break;
    const value = valueOf(name);
    if (value === undefined || value === "") optional.delete(name);
    else generous.set(name, value);
  }
  const least = Math.max(min, isRecord(parts) ? Math.min(count, 1) : 0);
  for (const name of generous.size < least ? inventedNames(parts, place, search) : []) {
    const value = valueOf(name);
    if (value === undefined || generous.set(name, value).size >= least) break;
  }
  yield Object.fromEntries(generous);

  // Some rule ties the properties together. So one is set at a time, and kept if the whole is valid with it. The second
  // round is for those that need another.
  const isValid = (each: JsonObject): boolean => search.accepts(parts, each) && !place.taken?.has(fingerprint(each));
  let object: JsonObject = Object.fromEntries(required);
  const names = unique([...generous.keys(), ...optional]);
  for (const name of isTop ? [...names, ...names] : names) {
    if (isValid(object) && (!isTop || Object.hasOwn(object, name))) continue;
    const value = valueOf(name, (each) => each !== "" && isValid({ ...object, [name]: each }));
    if (value !== undefined) object = { ...object, [name]: value };
  }
  yield object;
  giveUp(search, place, UNSATISFIED);
}

/** The names that the parts of an object's schema list under `properties`. */
export function declaredNames(parts: Schema[]): string[] {
  return unique(collect(parts, "properties").flatMap((properties) => Object.keys(properties)));
}

/** Every schema that the property `name` must satisfy. */
export function propertySchemas(parts: Schema[], name: string): Schema[] {
  const schemas = parts.flatMap(({ properties = {}, patternProperties = {}, additionalProperties = [] }) => {
    const matching = Object.entries(patternProperties)
      .filter(([pattern]) => compilePattern(pattern)?.test(name))
      .map(([, schema]) => schema);
    const own = Object.hasOwn(properties, name) ? properties[name] : undefined;
    if (own) return [own, ...matching];
    return matching.length > 0 ? matching : additionalProperties;
  });
  return schemas.length > 0 ? schemas : collect(parts, "unevaluatedProperties");
}

export function propertyPlace(parts: Schema[], name: string, { path, serial, ancestors }: Place): Place {
  return { name, path: path ? `${path}.${name}` : name, serial, ancestors: [...ancestors, parts] };
}

/** Whether the object is a map with keys of the caller's choosing. */
function isRecord(parts: Schema[]): boolean {
  const hasKeyRules = parts.some(({ patternProperties, propertyNames }) => patternProperties ?? propertyNames);
  const hasValueRules = collect(parts, "additionalProperties").some((schema) => schema !== NEVER);
  return hasKeyRules || (hasValueRules && collect(parts, "properties").length === 0);
}

/** Keys for a record: first those that its `patternProperties` ask for, then any. */
function* inventedNames(parts: Schema[], place: Place, search: Search): Generator<string> {
  const patterns = collect(parts, "patternProperties").flatMap((schemas) => Object.keys(schemas));
  const taken = new Set<string>();
  const keyPlace = { ...propertyPlace(parts, "key", place), path: `${place.path}{key}`, taken };
  for (const rule of [...patterns.map((pattern) => ({ pattern })), {}]) {
    const schemas: Schema[] = [{ type: ["string"], ...rule }, ...collect(parts, "propertyNames")];
    for (let serial = 1; serial <= MAX_ENTRIES; serial++) {
      const name = search.valueFor(schemas, { ...keyPlace, serial });
      if (typeof name !== "string" || propertySchemas(parts, name).includes(NEVER)) break;
      taken.add(fingerprint(name));
      yield name;
    }
  }
}
