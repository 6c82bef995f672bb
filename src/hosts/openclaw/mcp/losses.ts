import type { Omitting } from "../../../evidence/cause.ts";
import type { PluginFailure } from "../../../evidence/plugin.ts";
import type { ServerEntry } from "../../../settings/mcp.ts";
import { isObject, type JsonObject, patternOf, quoted } from "../../../system/values.ts";
import type { Listing } from "../../../mcp/listing.ts";
import { danglingReferenceIn, invalidityOf, listedTools } from "../../servers/tools.ts";
import { limitIn } from "./source.ts";

/** These only explain. That a tool is lost is for the host to show. */
export type Loss = Pick<PluginFailure, "detail" | "cause">;

const LIST_LIMIT_MS = 1500;

/** What in a server's own list, or its entry, makes OpenClaw drop all of its tools. */
export function flawOfServer(listing: Listing, entry: ServerEntry): Loss | undefined {
  if (listing.transport !== "stdio" && listing.transport !== (entry.transport ?? "sse"))
    return {
      detail: `it speaks ${listing.transport}, but its entry ${entry.transport ? `says ${entry.transport}` : "has no transport, which means sse"}`,
      cause: { kind: "other-transport", transport: listing.transport },
    };
  const invalid = listing.pages.map(invalidityOf).find(Boolean);
  if (invalid) return invalid;
  for (const { name, outputSchema } of listedTools(listing)) {
    const reference = danglingReferenceIn(outputSchema);
    if (reference)
      return {
        detail: `the outputSchema of ${quoted([name])} refers to ${reference}, which it does not define`,
        cause: { kind: "dangling-reference" },
      };
  }
  const limitMs = limitIn(entry.requestTimeoutMs) ?? LIST_LIMIT_MS;
  if (listing.tookMs < limitMs) return undefined;
  return {
    detail: `tools/list took ${(listing.tookMs / 1000).toFixed(1)} s, and OpenClaw waits ${limitMs / 1000} s`,
    cause: { kind: "slow-list" },
  };
}

/** Why OpenClaw leaves out one tool of a server that it otherwise takes. */
export function absenceOf(name: string, listing: Listing, { toolFilter }: ServerEntry): Omitting {
  const same = listedTools(listing).filter((tool) => tool.name.trim() === name.trim());
  const [{ execution, _meta: meta } = {} as JsonObject] = same;
  const visibility = isObject(meta) && isObject(meta.ui) ? meta.ui.visibility : undefined;
  if (isFilteredOut(name, toolFilter)) return { kind: "unavailable", reason: "The server's toolFilter leaves it out." };
  if (Array.isArray(visibility) && !visibility.includes("model"))
    return { kind: "unavailable", reason: "It is meant for the server's own app, and not for a model." };
  if (same.length > 1) return { kind: "listed-twice", tool: name };
  return {
    kind: isObject(execution) && execution.taskSupport === "required" ? "needs-task" : "listed-in-vain",
    tool: name,
  };
}

function isFilteredOut(name: string, filter: unknown): boolean {
  const { include, exclude } = isObject(filter) ? filter : ({} as JsonObject);
  const fits = (pattern: unknown): boolean =>
    new RegExp(`^${String(pattern).trim().split("*").map(patternOf).join(".*")}$`).test(name);
  const matches = (patterns: unknown): boolean => Array.isArray(patterns) && patterns.some(fits);
  return matches(exclude) || (Array.isArray(include) && include.length > 0 && !matches(include));
}
