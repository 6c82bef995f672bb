import { ListToolsResultSchema } from "@modelcontextprotocol/sdk/types.js";
import type { PluginFailure } from "../../evidence/plugin.ts";
import type { Listing } from "../../mcp/listing.ts";
import { targetOf } from "../../system/references.ts";
import { isObject, type JsonObject, quoted } from "../../system/values.ts";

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

/** What the protocol's own library has against a page of `tools/list`. */
export function invalidityOf(page: JsonObject): Pick<PluginFailure, "detail" | "cause"> | undefined {
  const [issue] = ListToolsResultSchema.safeParse(page).error?.issues ?? [];
  if (!issue) return undefined;
  const [first, index, ...rest] = issue.path;
  if (first === "nextCursor")
    return {
      detail: `its tools/list has "nextCursor": ${JSON.stringify(page.nextCursor)}`,
      cause: { kind: "null-cursor" },
    };
  const tool =
    Array.isArray(page.tools) && typeof index === "number" ? (page.tools[index] as JsonObject | null) : undefined;
  if (!tool)
    return {
      detail: `its tools/list is not valid (${issue.path.join(".")}: ${issue.message})`,
      cause: { kind: "invalid-list" },
    };
  return {
    detail: `its tool ${quoted([String(tool.name)])} is not valid (${rest.join(".")}: ${issue.message}), and one such tool loses them all`,
    cause: { kind: "invalid-tool", tool: String(tool.name), field: rest.join(".") },
  };
}
