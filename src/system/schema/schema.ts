import { attempt } from "../values.ts";

/** How many levels a schema may nest, counted through `$ref` by the shortest way. */
export const MAX_SCHEMA_DEPTH = 64;

export const JSON_TYPES = ["string", "number", "integer", "boolean", "object", "array", "null"] as const;
export type JsonType = (typeof JSON_TYPES)[number];
export const NUMBER_BOUNDS = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"] as const;
/** The keywords for the least and the most that a value of each type may be or hold. */
export const BOUNDS = {
  string: ["minLength", "maxLength"],
  number: ["minimum", "maximum"],
  integer: ["minimum", "maximum"],
  array: ["minItems", "maxItems"],
  object: ["minProperties", "maxProperties"],
} as const;
export const NUMERIC_KEYWORDS = [
  ...NUMBER_BOUNDS,
  ...Object.values(BOUNDS).flat(),
  "minContains",
  "maxContains",
] as const;
export const SUBSCHEMA_KEYWORDS = [
  "items",
  "contains",
  "unevaluatedItems",
  "additionalProperties",
  "unevaluatedProperties",
  "propertyNames",
  "not",
  "if",
  "then",
  "else",
] as const;
export const SUBSCHEMA_LIST_KEYWORDS = ["allOf", "anyOf", "oneOf", "prefixItems"] as const;
export const SUBSCHEMA_MAP_KEYWORDS = ["properties", "patternProperties", "dependentSchemas"] as const;

type Bound = (typeof NUMERIC_KEYWORDS)[number];

/** Draft 2020-12 with one spelling for each rule: `const` is an `enum`, and `default` is the first of `examples`. */
export type Schema = { [Keyword in Bound]?: number } & {
  [Keyword in (typeof SUBSCHEMA_KEYWORDS)[number]]?: Schema;
} & { [Keyword in (typeof SUBSCHEMA_LIST_KEYWORDS)[number]]?: Schema[] } & {
  [Keyword in (typeof SUBSCHEMA_MAP_KEYWORDS)[number]]?: Record<string, Schema>;
} & {
  /** A key of the document's `definitions`. */
  $ref?: string;
  type?: JsonType[];
  enum?: unknown[];
  examples?: unknown[];
  format?: string;
  pattern?: string;
  required?: string[];
  uniqueItems?: boolean;
  /** What an API's description says of it beyond its values. */
  marks?: ("readOnly" | "writeOnly" | "nullable")[];
};

export type SchemaDocument = { root: Schema; definitions: Map<string, Schema> };

/** The schema `false`. */
export const NEVER: Schema = { not: {} };

/** Ends all work on a schema. The message is a sentence for the user. */
export class UnusableSchema extends Error {}

/** The values that `parts`, schemas that all apply to one value, give for a keyword. */
export function collect<Keyword extends keyof Schema>(
  parts: Schema[],
  keyword: Keyword,
): NonNullable<Schema[Keyword]>[] {
  return parts
    .map((part) => part[keyword])
    .filter((value): value is NonNullable<Schema[Keyword]> => value !== undefined);
}

/** The tightest bounds that `parts` give, or infinite ones. */
export function rangeOf(parts: Schema[], lower: Bound, upper: Bound): { min: number; max: number } {
  return { min: Math.max(...collect(parts, lower)), max: Math.min(...collect(parts, upper)) };
}

export function typeOfValue(value: unknown): JsonType {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : Number.isInteger(value) ? "integer" : (typeof value as JsonType);
}

/** JSON Schema asks for Unicode mode, but zod copies patterns such as `\-` that compile only without it. */
export function compilePattern(pattern: string): RegExp | undefined {
  return attempt(() => new RegExp(pattern, "u")) ?? attempt(() => new RegExp(pattern));
}
