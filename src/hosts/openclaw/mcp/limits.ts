import type { ServerEntry } from "../../../settings/mcp.ts";
import { isObject, type JsonObject } from "../../../system/values.ts";

/**
 * The time limits and filter of an entry, as far as they have an effect. The host would refuse to boot over some other
 * keys and values, which a client's file or a plugin's manifest may well have.
 */
export function limitsOf({ connectionTimeoutMs, requestTimeoutMs, toolFilter }: ServerEntry): JsonObject {
  const { include, exclude } = isObject(toolFilter) ? toolFilter : ({} as JsonObject);
  const filter = { include: patternsIn(include), exclude: patternsIn(exclude) };
  return {
    connectionTimeoutMs: limitIn(connectionTimeoutMs),
    requestTimeoutMs: limitIn(requestTimeoutMs),
    toolFilter: (filter.include ?? filter.exclude) && filter,
  };
}

export function limitIn(value: unknown): number | undefined {
  return typeof value === "number" && value > 0 ? value : undefined;
}

function patternsIn(list: unknown): string[] | undefined {
  const patterns = Array.isArray(list) ? list.filter((each) => typeof each === "string" && each.trim()) : [];
  return patterns.length > 0 ? patterns : undefined;
}
