import { isObject, type JsonObject, quoted } from "../system/values.ts";

/** Something in a schema that a major provider rejects. */
export interface SchemaFlaw {
  flaw:
    | "union-at-top"
    | "no-object-at-top"
    | "no-properties"
    | "parameter-name"
    | "no-schema"
    | "unknown-type"
    | "no-items"
    | "tuple"
    | "required"
    | "properties"
    | "enum"
    | "keyword-at-top"
    | "open-tuple"
    | "lookaround"
    | "enum-type";
  /** What stands there, as JSON or as a keyword. */
  found?: string;
  /** Where in the schema, if not at its top. */
  path?: string;
  /** A keyword is merely absent, which some hosts make up for. */
  isIncomplete?: boolean;
  /** Only users' reports say that a provider rejects it. */
  isReported?: boolean;
}

export const TOOL_NAME = /^[A-Za-z0-9_-]{1,64}$/;
export const TYPES = ["object", "array", "string", "number", "integer", "boolean", "null"];
const PARAMETER_NAME = /^[A-Za-z0-9_.-]{1,64}$/;
const LOOKAROUND = /(?<!\\)\(\?<?[=!]/;
const COMBINERS = ["anyOf", "oneOf", "allOf"];

export function flawsOf(schema: JsonObject): SchemaFlaw[] {
  const odd = ["not", "enum", "const"].filter((keyword) => keyword in schema);
  const reported = odd.map((found): SchemaFlaw => ({ flaw: "keyword-at-top", found, isReported: true }));
  return [...flawsAtTop(schema), ...reported, ...nestedFlaws(schema, "parameters")];
}

function flawsAtTop(schema: JsonObject): SchemaFlaw[] {
  const combiner = COMBINERS.find((keyword) => keyword in schema);
  if (combiner) return [{ flaw: "union-at-top", found: combiner }];
  if (schema.type !== "object") return [{ flaw: "no-object-at-top", isIncomplete: Object.keys(schema).length === 0 }];
  if (!("properties" in schema)) return [{ flaw: "no-properties", isIncomplete: true }];
  const names = Object.keys(isObject(schema.properties) ? schema.properties : {});
  const bad = names.filter((name) => !PARAMETER_NAME.test(name));
  return bad.length > 0 ? [{ flaw: "parameter-name", found: quoted(bad) }] : [];
}

function nestedFlaws(schema: unknown, path: string): SchemaFlaw[] {
  if (typeof schema === "boolean") return [];
  if (!isObject(schema)) return [{ flaw: "no-schema", found: JSON.stringify(schema), path }];
  const types = schema.type === undefined ? [] : [schema.type].flat();
  const flaws: SchemaFlaw[] = [];
  if (types.some((type) => !TYPES.includes(type as string)))
    flaws.push({ flaw: "unknown-type", found: JSON.stringify(schema.type), path });
  if (types.includes("array") && !("items" in schema) && !("prefixItems" in schema))
    flaws.push({ flaw: "no-items", path, isIncomplete: true });
  if (Array.isArray(schema.items)) flaws.push({ flaw: "tuple", path });
  if ("properties" in schema && !isObject(schema.properties)) flaws.push({ flaw: "properties", path });
  for (const flaw of ["required", "enum"] as const)
    if (flaw in schema && !Array.isArray(schema[flaw])) flaws.push({ flaw, path });
  const reported = {
    "open-tuple": "prefixItems" in schema && !("items" in schema),
    lookaround: typeof schema.pattern === "string" && LOOKAROUND.test(schema.pattern),
    "enum-type": schema.type === "string" && [schema.enum].flat().some((value) => typeof value === "number"),
  };
  for (const flaw of ["open-tuple", "lookaround", "enum-type"] as const)
    if (reported[flaw]) flaws.push({ flaw, path, isReported: true });
  const children = [
    ...[schema.properties, schema.$defs, schema.definitions].filter(isObject).flatMap((group) => Object.entries(group)),
    ...["items", "prefixItems", "additionalProperties", ...COMBINERS].flatMap((keyword) =>
      [schema[keyword] ?? []].flat().map((child): [string, unknown] => [keyword, child]),
    ),
  ];
  return [...flaws, ...children.flatMap(([name, child]) => nestedFlaws(child, `${path}.${name}`))];
}
