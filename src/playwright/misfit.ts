import { isObject, type JsonObject, quoted } from "../system/values.ts";
import { parametersOf } from "../evidence/parameters.ts";

/** Says which names in a probe's arguments the schema lacks. A host lets them pass, and the tool never sees them. */
export function misfitOf(args: JsonObject, schema: JsonObject | undefined): string | undefined {
  const unknown = schema && "properties" in schema ? unknownNames(args, schema, "") : unknownIfListed(args, schema, "");
  const missing = [schema?.required]
    .flat()
    .filter((name): name is string => typeof name === "string" && !(name in args));
  const faults = [
    unknown.length > 0 ? `it has no parameter ${quoted(unknown)}` : [],
    missing.length > 0 ? `it requires ${quoted(missing)}` : [],
  ].flat();
  const declared = quoted([...parametersOf(schema).declared.keys()]) || "none";
  return faults.length > 0
    ? `The probe's arguments do not fit the tool's schema: ${faults.join(", and ")}. It declares ${declared}.`
    : undefined;
}

function unknownNames(value: JsonObject, schema: JsonObject, prefix: string): string[] {
  const { declared, open } = parametersOf(schema);
  return Object.entries(value).flatMap(([name, inner]) => {
    if (!declared.has(name)) return open ? [] : prefix + name;
    // Of several branches, only one's schema for this name is at hand.
    const own = isObject(schema.properties) ? schema.properties[name] : undefined;
    return unknownIfListed(inner, own, `${prefix}${name}.`);
  });
}

/** An object whose schema lists no property takes any. */
function unknownIfListed(value: unknown, schema: unknown, prefix: string): string[] {
  if (!isObject(schema)) return [];
  if (Array.isArray(value)) return [...new Set(value.flatMap((item) => unknownIfListed(item, schema.items, prefix)))];
  return isObject(value) && parametersOf(schema).declared.size > 0 ? unknownNames(value, schema, prefix) : [];
}
