import { NEVER, type Schema } from "./schema.ts";
import type { Search } from "./search.ts";

/** Unions multiply, so only this many combinations are looked at. */
const MAX_COMBINATIONS = 1_000;

/**
 * The ways to satisfy `schemas`, one for each choice of union branches. Each is a flat list of parts that all apply,
 * with `$ref` and `allOf` opened. A union with a branch among `schemas` counts as chosen.
 */
export function branches(schemas: Schema[], search: Search): Schema[][] {
  const found: Schema[][] = [];
  const open = [{ parts: [] as Schema[], unions: [] as Schema[][], added: schemas }];

  for (let state = open.pop(), tried = 0; state && tried < MAX_COMBINATIONS; state = open.pop()) {
    const fresh = conjuncts(state.added, search).filter((part) => !state.parts.includes(part));
    const parts = [...state.parts, ...fresh];
    const [union, ...unions] = [...fresh.flatMap(unionsOf), ...state.unions].filter(
      (members) => !members.some((member) => parts.includes(member)),
    );
    if (union && !parts.includes(NEVER)) {
      for (const branch of union.toReversed()) open.push({ parts, unions, added: [branch] });
      continue;
    }
    tried++;
    if (!parts.includes(NEVER)) found.push(parts);
  }
  return found;
}

/** The conditional schemas that `value` brings into force and that are not among `parts` yet. */
export function consequences(parts: Schema[], value: unknown, search: Search): Schema[] {
  return parts
    .flatMap((part) => [
      part.if && (search.accepts([part.if], value) ? part.then : part.else),
      ...Object.entries(part.dependentSchemas ?? {}).map(([name, schema]) =>
        Object.hasOwn(Object(value) as object, name) ? schema : undefined,
      ),
    ])
    .filter((schema): schema is Schema => schema !== undefined && !parts.includes(schema));
}

function conjuncts(schemas: Schema[], { definitions }: Search): Schema[] {
  const parts = new Set(schemas);
  for (const part of parts) {
    const target = part.$ref === undefined ? undefined : definitions.get(part.$ref);
    if (target) parts.add(target);
    for (const member of part.allOf ?? []) parts.add(member);
  }
  return [...parts];
}

function unionsOf({ anyOf, oneOf }: Schema): Schema[][] {
  return [anyOf, oneOf].filter((union) => union !== undefined);
}
