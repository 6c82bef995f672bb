import { ListToolsResultSchema } from "@modelcontextprotocol/sdk/types.js";
import type { Omitting } from "../../evidence/cause.ts";
import type { PluginFailure } from "../../evidence/plugin.ts";
import type { ServerTool } from "../../mcp/listing.ts";
import { targetOf } from "../../system/references.ts";
import { type JsonObject, quoted, valueAt } from "../../system/values.ts";

/** What a tool itself says that keeps it from any model. */
export function ownReasonOf(tool: ServerTool): Omitting | undefined {
  const visibility = valueAt(tool, ["_meta", "ui", "visibility"]);
  if (Array.isArray(visibility) && !visibility.includes("model"))
    return { kind: "unavailable", reason: "It is meant for the server's own app, and not for a model." };
  const needsTask = valueAt(tool, ["execution", "taskSupport"]) === "required";
  return needsTask ? { kind: "needs-task", tool: tool.name } : undefined;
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
