/** How many levels a schema may nest, counted through `$ref` by the shortest way. */
export const MAX_SCHEMA_DEPTH = 64;

export const JSON_TYPES = ["string", "number", "integer", "boolean", "object", "array", "null"] as const;
export type JsonType = (typeof JSON_TYPES)[number];
export const NUMBER_BOUNDS = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"] as const;
export const SIZE_BOUNDS = [
  "minLength",
  "maxLength",
  "minItems",
  "maxItems",
  "minContains",
  "maxContains",
  "minProperties",
  "maxProperties",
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

type SizeBound = (typeof SIZE_BOUNDS)[number];

/** Draft 2020-12 with one spelling for each rule: `const` is an `enum`, and `default` is the first of `examples`. */
export type Schema = { [Keyword in (typeof NUMBER_BOUNDS)[number] | SizeBound]?: number } & {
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

export function sizeRange(parts: Schema[], lower: SizeBound, upper: SizeBound): { min: number; max: number } {
  return { min: Math.max(0, ...collect(parts, lower)), max: Math.min(...collect(parts, upper)) };
}

/** JSON Schema asks for Unicode mode, but zod copies patterns such as `\-` that compile only without it. */
export function compilePattern(pattern: string): RegExp | undefined {
  for (const flags of ["u", ""]) {
    try {
      return new RegExp(pattern, flags);
    } catch {
      continue;
    }
  }
  return undefined;
}
