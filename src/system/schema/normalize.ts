import { isDeepStrictEqual } from "node:util";
import { targetOf } from "../references.ts";
import { isObject, type JsonObject } from "../values.ts";
import {
  compilePattern,
  JSON_TYPES,
  type JsonType,
  MAX_SCHEMA_DEPTH,
  NEVER,
  NUMERIC_KEYWORDS,
  type Schema,
  type SchemaDocument,
  SUBSCHEMA_KEYWORDS,
  SUBSCHEMA_LIST_KEYWORDS,
  SUBSCHEMA_MAP_KEYWORDS,
  UnusableSchema,
} from "./schema.ts";

const TOO_DEEP = `The schema is nested more than ${MAX_SCHEMA_DEPTH} levels deep.`;
const TYPE_SPELLINGS = new Map<string, JsonType>([
  ...JSON_TYPES.map((type) => [type, type] as const),
  ["str", "string"],
  ["int", "integer"],
  ["float", "number"],
  ["bool", "boolean"],
  ["list", "array"],
  ["dict", "object"],
]);

/** Rewrites a schema of any draft as a `Schema`. A keyword whose value makes no sense is dropped. */
export function normalize(source: unknown, within = source): SchemaDocument {
  const targets = new Map<unknown, { key: string; depth: number }>();

  function convert(node: unknown, depth: number): Schema {
    if (node === false || (isObject(node) && (node.not === true || isDeepStrictEqual(node.not, {})))) return NEVER;
    if (typeof node === "string") return typeRule({ type: node });
    if (!isObject(node)) return {};
    if (depth > MAX_SCHEMA_DEPTH) throw new UnusableSchema(TOO_DEEP);

    const modern = modernize(node);
    const schema = { ...valueRules(modern), ...subschemas(modern, (child) => convert(child, depth + 1)) };
    const reference = node.$ref ?? node.$dynamicRef ?? node.$recursiveRef;
    if (typeof reference === "string") {
      const target = targetOf(node, within as object, reference);
      if (target === undefined) {
        throw new UnusableSchema(
          `The $ref "${reference}" points to nothing in the schema, and remote schemas are not fetched.`,
        );
      }
      const entry = targets.get(target) ?? { key: `definition-${targets.size}`, depth: depth + 1 };
      targets.set(target, entry);
      schema.$ref = entry.key;
    }
    return schema.enum?.length === 0 ? NEVER : schema;
  }

  const root = convert(source, 1);
  const definitions = new Map<string, Schema>();
  // Converting one target may add more, which this loop then reaches.
  for (const [target, { key, depth }] of targets) definitions.set(key, convert(target, depth));
  return { root, definitions };
}

/** Replaces the spellings of drafts before 2020-12. */
function modernize(node: JsonObject): JsonObject {
  const modern = { ...node };
  if (Array.isArray(node.items)) Object.assign(modern, { prefixItems: node.items, items: node.additionalItems });
  if (node.exclusiveMinimum === true) modern.exclusiveMinimum = node.minimum;
  if (node.exclusiveMaximum === true) modern.exclusiveMaximum = node.maximum;

  const flagged = entriesOf(node.properties).filter(([, child]) => isObject(child) && child.required === true);
  modern.required = [...listOf(node.required), ...flagged.map(([name]) => name)];

  const dependencies = new Map<string, unknown>();
  for (const [name, rule] of [node.dependencies, node.dependentRequired, node.dependentSchemas].flatMap(entriesOf)) {
    const schema = Array.isArray(rule) ? { required: rule } : rule;
    dependencies.set(name, dependencies.has(name) ? { allOf: [dependencies.get(name), schema] } : schema);
  }
  if (dependencies.size > 0) modern.dependentSchemas = Object.fromEntries(dependencies);
  return modern;
}

function valueRules(node: JsonObject): Schema {
  const schema = typeRule(node);
  for (const keyword of NUMERIC_KEYWORDS) {
    const bound = node[keyword];
    if (typeof bound === "number" && Number.isFinite(bound) && (keyword !== "multipleOf" || bound > 0)) {
      schema[keyword] = bound;
    }
  }
  if (typeof node.format === "string") schema.format = node.format;
  if (typeof node.pattern === "string" && compilePattern(node.pattern)) schema.pattern = node.pattern;
  if (node.uniqueItems === true) schema.uniqueItems = true;
  const marks = (["readOnly", "writeOnly", "nullable"] as const).filter((mark) => node[mark] === true);
  if (marks.length > 0) schema.marks = marks;

  if (Array.isArray(node.enum)) schema.enum = node.enum;
  if (node.const !== undefined) {
    schema.enum = (schema.enum ?? [node.const]).filter((value) => isDeepStrictEqual(value, node.const));
  }

  const required = listOf(node.required).filter((name) => typeof name === "string");
  if (required.length > 0) schema.required = [...new Set(required)];

  // Only a default may switch a flag on: an example of `force` or `confirm` is no advice to use it.
  const shown = [...listOf(node.examples), node.example].filter((example) => example !== true);
  const examples = [node.default, ...shown].filter((example) => example !== undefined);
  if (examples.length > 0) schema.examples = examples;
  return schema;
}

function typeRule(node: JsonObject): Schema {
  const types = [node.type]
    .flat()
    .map((name) => TYPE_SPELLINGS.get(typeof name === "string" ? name.toLowerCase() : ""));
  if (types.length === 0 || !types.every((type) => type !== undefined)) return {};
  return { type: [...new Set<JsonType>(node.nullable === true ? [...types, "null"] : types)] };
}

function subschemas(node: JsonObject, convert: (child: unknown) => Schema): Schema {
  const schema: Schema = {};
  for (const keyword of SUBSCHEMA_KEYWORDS) {
    const child = node[keyword];
    if (child !== undefined && child !== null) schema[keyword] = convert(child);
  }
  for (const keyword of SUBSCHEMA_LIST_KEYWORDS) {
    const children = listOf(node[keyword]);
    if (children.length > 0) schema[keyword] = children.map(convert);
  }
  for (const keyword of SUBSCHEMA_MAP_KEYWORDS) {
    if (!isObject(node[keyword])) continue;
    const children = entriesOf(node[keyword]).filter(([key]) => keyword !== "patternProperties" || compilePattern(key));
    schema[keyword] = Object.fromEntries(children.map(([key, child]) => [key, convert(child)]));
  }
  return schema;
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

function entriesOf(value: unknown): [string, unknown][] {
  return isObject(value) ? Object.entries(value) : [];
}
