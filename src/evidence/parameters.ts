import { targetOf } from "../system/references.ts";
import { isObject, type JsonObject, unique } from "../system/values.ts";

export interface Parameters {
  declared: Map<string, unknown>;
  required: string[];
  /** The schema allows for names that it does not list. */
  open: boolean;
}

/** A tool's top-level parameters, from all branches of its schema. */
export function parametersOf(schema: JsonObject | undefined): Parameters {
  const branches = schema ? branchesOf(schema, schema, new Set()) : [];
  return {
    declared: new Map(branches.flatMap(({ properties }) => (isObject(properties) ? Object.entries(properties) : []))),
    required: unique(branches.flatMap(({ required }) => (Array.isArray(required) ? required.map(String) : []))),
    open: branches.some((branch) => Boolean(branch.additionalProperties) || "patternProperties" in branch),
  };
}

function branchesOf(schema: unknown, root: JsonObject, seen: Set<unknown>): JsonObject[] {
  if (!isObject(schema) || seen.has(schema)) return [];
  seen.add(schema);
  const parts = [schema.anyOf, schema.oneOf, schema.allOf, schema.then, schema.else, targetOf(schema, root)].flat();
  return [schema, ...parts.flatMap((part) => branchesOf(part, root, seen))];
}
