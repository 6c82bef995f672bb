import { collect, compilePattern, NEVER, type Schema } from "./schema.ts";
import { MAX_ENTRIES, type Place, type Search } from "./search.ts";

/** The names that the parts of an object's schema list under `properties`. */
export function declaredNames(parts: Schema[]): string[] {
  return [...new Set(collect(parts, "properties").flatMap((properties) => Object.keys(properties)))];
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

export function propertyPlace(parts: Schema[], name: string, place: Place): Place {
  return { name, path: place.path ? `${place.path}.${name}` : name, ancestors: [...place.ancestors, parts] };
}

/** Whether the object is a map with keys of the caller's choosing. */
export function isRecord(parts: Schema[]): boolean {
  const hasKeyRules = collect(parts, "patternProperties").length + collect(parts, "propertyNames").length > 0;
  const hasValueRules = collect(parts, "additionalProperties").some((schema) => schema !== NEVER);
  return hasKeyRules || (hasValueRules && collect(parts, "properties").length === 0);
}

/** Keys for a record: first those that its `patternProperties` ask for, then any. */
export function* inventedNames(parts: Schema[], place: Place, search: Search): Generator<string> {
  const patterns = collect(parts, "patternProperties").flatMap((schemas) => Object.keys(schemas));
  const keyPlace = { ...propertyPlace(parts, "key", place), path: `${place.path}{key}` };
  for (const rule of [...patterns.map((pattern) => ({ pattern })), {}]) {
    const names = search.values([{ type: ["string"], ...rule }, ...collect(parts, "propertyNames")], keyPlace);
    for (let index = 0; index < 2 * MAX_ENTRIES; index++) {
      const name = names(index);
      // When one key can have no value, neither can the others of its pattern.
      if (typeof name !== "string") break;
      if (search.values(propertySchemas(parts, name), propertyPlace(parts, name, place))(0) === undefined) break;
      yield name;
    }
  }
}
