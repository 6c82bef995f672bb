import { isDeepStrictEqual } from "node:util";
import { unique } from "../values.ts";
import { collect, JSON_TYPES, type JsonType, NEVER, type Schema, type SchemaDocument } from "./schema.ts";

/** Unions multiply, so only this many of their combinations are looked at. */
export const MAX_BRANCHES = 1_000;

/**
 * The ways to satisfy `schemas`, one for each choice of union members. Each is a flat list of parts that all apply,
 * with `$ref` and `allOf` opened. A union with a member among `schemas` counts as chosen.
 */
export function branches(schemas: Schema[], { definitions }: SchemaDocument): Schema[][] {
  const found: Schema[][] = [];
  const open = [schemas];
  while (open.length > 0 && found.length < MAX_BRANCHES) {
    const parts = new Set(open.pop());
    // The loop reaches what it adds.
    for (const { $ref = "", allOf = [] } of parts) {
      for (const part of [definitions.get($ref) ?? [], allOf].flat()) parts.add(part);
    }
    const union = [...parts]
      .flatMap(({ anyOf, oneOf }) => [anyOf, oneOf])
      .find((members) => members?.every((member) => !parts.has(member)));
    if (union) open.push(...union.map((member) => [...parts, member]).toReversed());
    else found.push([...parts]);
  }
  return found;
}

/** The types that all of `parts` allow, in the order in which they name them. */
export function typesOf(parts: Schema[]): JsonType[] {
  const declared = collect(parts, "type");
  return unique(declared.length > 0 ? declared.flat() : JSON_TYPES).filter((type) =>
    declared.every((types) => types.includes(type) || (type === "integer" && types.includes("number"))),
  );
}

/** What every `enum` among `parts` lists, or undefined when there is none. */
export function literalsOf(parts: Schema[]): unknown[] | undefined {
  const [first, ...others] = collect(parts, "enum");
  return first?.filter((value) => others.every((list) => list.some((other) => isDeepStrictEqual(other, value))));
}

/** What the parts say of a field that they name. */
export function fieldSchemas(parts: Schema[], name: string): Schema[] {
  return collect(parts, "properties").flatMap((each) => (Object.hasOwn(each, name) ? (each[name] ?? []) : []));
}

/** Whether an object is meant to have other fields than the parts name. */
export function isOpen(parts: Schema[]): boolean {
  const hasOthers = parts.some((part) => part.patternProperties ?? (part.additionalProperties ?? NEVER) !== NEVER);
  return hasOthers || collect(parts, "properties").every((each) => Object.keys(each).length === 0);
}
