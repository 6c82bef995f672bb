import type { Omitting } from "../../../evidence/cause.ts";
import type { PluginFailure } from "../../../evidence/plugin.ts";
import type { ServerEntry } from "../../../settings/mcp.ts";
import { patternOf, quoted } from "../../../system/values.ts";
import type { Listing, ServerTool } from "../../../mcp/listing.ts";
import type { ListedServer } from "../../servers/source.ts";
import { danglingReferenceIn, invalidityOf, ownReasonOf } from "../../servers/tools.ts";
import { limitsOf } from "./source.ts";

/** These only explain. That a tool is lost is for the host to show. */
type Loss = Pick<PluginFailure, "detail" | "cause">;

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
  for (const { name, outputSchema } of listing.tools) {
    const reference = danglingReferenceIn(outputSchema);
    if (reference)
      return {
        detail: `the outputSchema of ${quoted([name])} refers to ${reference}, which it does not define`,
        cause: { kind: "dangling-reference" },
      };
  }
  const limitMs = limitsOf(entry).requestTimeoutMs ?? LIST_LIMIT_MS;
  if (listing.tookMs < limitMs) return undefined;
  return {
    detail: `tools/list took ${(listing.tookMs / 1000).toFixed(1)} s, and OpenClaw waits ${limitMs / 1000} s`,
    cause: { kind: "slow-list" },
  };
}

/** Why OpenClaw leaves out one tool of a server that it otherwise takes. */
export function absenceOf(tool: ServerTool, { listing, entry }: ListedServer["server"]): Omitting {
  const { name } = tool;
  if (isFilteredOut(name, entry)) return { kind: "unavailable", reason: "The server's toolFilter leaves it out." };
  const isTwice = listing.tools.some((other) => other !== tool && other.name.trim() === name.trim());
  return ownReasonOf(tool) ?? { kind: isTwice ? "listed-twice" : "listed-in-vain", tool: name };
}

function isFilteredOut(name: string, entry: ServerEntry): boolean {
  const { include, exclude } = limitsOf(entry).toolFilter ?? {};
  const fits = (pattern: string): boolean =>
    new RegExp(`^${pattern.trim().split("*").map(patternOf).join(".*")}$`).test(name);
  return exclude?.some(fits) === true || include?.some(fits) === false;
}
