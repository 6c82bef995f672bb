import type { Listing } from "../../mcp/listing.ts";
import { targetOf } from "../../system/references.ts";
import { isObject, type JsonObject } from "../../system/values.ts";

export function listedTools({ pages }: Listing): (JsonObject & { name: string })[] {
  return pages
    .flatMap(({ tools }) => (Array.isArray(tools) ? tools : []))
    .filter((tool): tool is JsonObject & { name: string } => isObject(tool) && typeof tool.name === "string");
}

export function danglingReferenceIn(schema: unknown, root = schema): string | undefined {
  if (typeof schema !== "object" || schema === null) return undefined;
  const { $ref: reference } = schema as JsonObject;
  const isPointer = typeof reference === "string" && reference.startsWith("#/");
  if (isPointer && targetOf(schema as JsonObject, root as object) === undefined) return reference;
  return Object.entries(schema)
    .map(([key, inner]) => (/^(default|examples|const|enum)$/.test(key) ? undefined : danglingReferenceIn(inner, root)))
    .find(Boolean);
}
