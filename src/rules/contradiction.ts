import { isDeepStrictEqual } from "node:util";
import { targetOf } from "../system/references.ts";
import { isObject, type JsonObject, quoted, unique } from "../system/values.ts";

interface Search {
  root: JsonObject;
  /** References and unions can multiply the work without end. */
  stepsLeft: number;
}

const MAX_STEPS = 1000;
const KINDS = ["object", "array", "string", "integer", "fraction", "boolean", "null"] as const;
type Kind = (typeof KINDS)[number];

/** Why no arguments can satisfy a schema, where there is proof of it. What is not understood is taken to allow anything. */
export function contradictionIn(schema: JsonObject): string | undefined {
  const search = { root: schema, stepsLeft: MAX_STEPS };
  return refute([schema], "parameters", search);
}

/** Why no value satisfies all of the schemas. */
function refute(schemas: unknown[], path: string, search: Search): string | undefined {
  const conjuncts = schemas.flatMap((schema) => conjunctsOf(schema, search));
  if (conjuncts.some(isNever)) return `${path} allows no value`;
  const all = conjuncts.filter(isObject);
  if (all.length === 0) return undefined;

  const kinds = KINDS.filter((kind) => all.every((schema) => allows(schema, kind)));
  if (kinds.length === 0) return `${path} has types that exclude each other`;
  const [values, ...otherLists] = all.flatMap(valueListsOf);
  if (values) {
    const isAllowed = (value: unknown): boolean =>
      kinds.includes(kindOf(value)) &&
      otherLists.every((list) => list.some((other) => isDeepStrictEqual(other, value)));
    if (values.length === 0) return `${path} has an empty enum`;
    if (!values.some(isAllowed)) return `${path} has no const or enum value that fits the rest of its schema`;
  }
  const reasons = kinds.map((kind) => refuteKind(kind, all, path, search));
  return reasons.includes(undefined) ? refuteUnions(all, path, search) : reasons.at(-1);
}

function conjunctsOf(schema: unknown, search: Search): unknown[] {
  if (search.stepsLeft-- <= 0) return [];
  if (!isObject(schema)) return [schema];
  // Older drafts ignore what stands beside a reference.
  if (typeof schema.$ref === "string") return conjunctsOf(targetOf(schema, search.root), search);
  return [schema, ...listAt(schema.allOf).flatMap((part) => conjunctsOf(part, search))];
}

function isNever(schema: unknown): boolean {
  return schema === false || (isObject(schema) && (schema.not === true || isDeepStrictEqual(schema.not, {})));
}

function refuteUnions(all: JsonObject[], path: string, search: Search): string | undefined {
  const rest = all.map(({ anyOf: _anyOf, oneOf: _oneOf, allOf: _allOf, ...plain }) => plain);
  return all
    .flatMap(({ anyOf, oneOf }) => [anyOf, oneOf].filter(Array.isArray))
    .some((branches) => branches.every((branch: unknown) => refute([...rest, branch], path, search)))
    ? `${path} has a union with no branch that a value can take`
    : undefined;
}

function refuteKind(kind: Kind, all: JsonObject[], path: string, search: Search): string | undefined {
  const numbersAt = (keyword: string): number[] =>
    all.map((schema) => schema[keyword]).filter((value) => typeof value === "number");
  const crossed = (least: string, most: string): string | undefined =>
    Math.max(...numbersAt(least)) > Math.min(...numbersAt(most)) ? `${path} has ${least} above ${most}` : undefined;
  switch (kind) {
    case "string":
      return crossed("minLength", "maxLength");
    case "integer":
    case "fraction": {
      const [above, below] = [Math.max(...numbersAt("exclusiveMinimum")), Math.min(...numbersAt("exclusiveMaximum"))];
      const isEmpty = above >= Math.min(below, ...numbersAt("maximum")) || Math.max(...numbersAt("minimum")) >= below;
      return crossed("minimum", "maximum") ?? (isEmpty ? `${path} has bounds with no number between them` : undefined);
    }
    case "array": {
      const items = all.flatMap((schema) =>
        "prefixItems" in schema || Array.isArray(schema.items) ? [] : [schema.items],
      );
      const needsItem = Math.max(...numbersAt("minItems")) > 0;
      return crossed("minItems", "maxItems") ?? (needsItem ? refute(items, `${path}.items`, search) : undefined);
    }
    case "object":
      return crossed("minProperties", "maxProperties") ?? refuteRequired(all, path, search);
    default:
      return undefined;
  }
}

function refuteRequired(all: JsonObject[], path: string, search: Search): string | undefined {
  for (const name of unique(all.flatMap(({ required }) => listAt(required).map(String)))) {
    const declares = ({ properties }: JsonObject): boolean => isObject(properties) && Object.hasOwn(properties, name);
    const declared = all.filter(declares).map(({ properties }) => (properties as JsonObject)[name]);
    const additional = all
      .filter((schema) => !declares(schema) && !("patternProperties" in schema))
      .map(({ additionalProperties }) => additionalProperties);
    if (additional.includes(false))
      return `${path} requires ${quoted([name])}, which "additionalProperties": false forbids`;
    const reason = refute([...declared, ...additional], `${path}.${name}`, search);
    if (reason) return reason;
  }
  return undefined;
}

function allows({ type, nullable }: JsonObject, kind: Kind): boolean {
  const named = [type].flat().flatMap((name) => (name === "number" ? ["integer", "fraction"] : [name]));
  const isUnderstood = named.every((name) => KINDS.includes(name as Kind));
  return !isUnderstood || named.includes(kind) || (kind === "null" && nullable === true);
}

function valueListsOf(schema: JsonObject): unknown[][] {
  return [...(Array.isArray(schema.enum) ? [schema.enum] : []), ...("const" in schema ? [[schema.const]] : [])];
}

function kindOf(value: unknown): Kind {
  if (typeof value === "number") return Number.isInteger(value) ? "integer" : "fraction";
  return value === null ? "null" : Array.isArray(value) ? "array" : (typeof value as Kind);
}

function listAt(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}
