import { targetOf } from "../system/references.ts";
import { NUMERIC_KEYWORDS } from "../system/schema/schema.ts";
import { isObject, type JsonObject, leavesOf, unique } from "../system/values.ts";

/** Something that a server says of a parameter, and that its agent does not pass on. */
export interface Cut {
  /** Such as `filter.tags[]`. A `*` stands for the keys of a map. */
  path: string;
  /** Absent if the parameter itself is gone. */
  keyword?: string;
}

const KEYWORDS = unique([...NUMERIC_KEYWORDS, "pattern", "format", "enum", "default", "uniqueItems", "description"]);
const MAX_DEPTH = 4;

export function cutsBetween(listed: JsonObject, offered: JsonObject): Cut[] {
  const compare = (was: JsonObject[], now: JsonObject[], path: string, depth: number): Cut[] => {
    const words = valuesOf(now, "description").join(" ");
    const isKept = (keyword: string): boolean =>
      valuesOf(now, keyword).length > 0 ||
      leavesOf(valuesOf(was, keyword)).every((value) => saysNothing(value) || words.includes(String(value)));
    const own = path ? KEYWORDS.filter((keyword) => !isKept(keyword)).map((keyword) => ({ path, keyword })) : [];
    const kept = childrenOf(now);
    const inner = [...(depth < MAX_DEPTH ? childrenOf(was) : [])].flatMap(([name, nodes]): Cut[] => {
      const at = name === "[]" || !path ? path + name : `${path}.${name}`;
      const theirs = kept.get(name);
      if (theirs) return compare(branchesOf(nodes, listed), branchesOf(theirs, offered), at, depth + 1);
      // Further keys are allowed unless they are forbidden.
      return name === "*" && !now.some(isClosed) ? [] : [{ path: at }];
    });
    return [...own, ...inner];
  };
  return compare(branchesOf([listed], listed), branchesOf([offered], offered), "", 0);
}

/** Libraries write these bounds and formats for any number. */
function saysNothing(value: unknown): boolean {
  if (typeof value === "string") return /^(u?int\d*|float|double)$/.test(value);
  return value === null || (typeof value === "number" && Math.abs(value) >= Number.MAX_SAFE_INTEGER);
}

function valuesOf(branches: JsonObject[], keyword: string): unknown[] {
  const values = branches.map((branch) => branch[keyword] ?? (keyword === "enum" ? branch.const : undefined));
  return values.filter((value) => value !== undefined);
}

/** A closed object forbids even the keys that its own branches name. */
function childrenOf(branches: JsonObject[]): Map<string, unknown[]> {
  const [outer] = branches;
  const isAllowed = (name: string): boolean =>
    !outer || !isClosed(outer) || (isObject(outer.properties) && name in outer.properties);
  const children = new Map<string, unknown[]>();
  for (const { properties, items, additionalProperties: others } of branches) {
    const named = Object.entries(isObject(properties) ? properties : {}).filter(([name]) => isAllowed(name));
    const unnamed = Object.entries({ "[]": items, "*": others }).filter(
      ([, node]) => isObject(node) && Object.keys(node).length > 0,
    );
    for (const [name, node] of [...named, ...unnamed]) children.set(name, [...(children.get(name) ?? []), node]);
  }
  return children;
}

function isClosed({ additionalProperties }: JsonObject): boolean {
  return additionalProperties === false;
}

/** The schemas themselves, and all that they refer to or combine. */
function branchesOf(nodes: unknown[], root: JsonObject): JsonObject[] {
  const branches = new Set(nodes.filter(isObject));
  for (const branch of branches)
    for (const part of [branch.anyOf, branch.oneOf, branch.allOf, targetOf(branch, root)].flat())
      if (isObject(part)) branches.add(part);
  return [...branches];
}
