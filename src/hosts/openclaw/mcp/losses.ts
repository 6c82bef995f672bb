import { ListToolsResultSchema } from "@modelcontextprotocol/sdk/types.js";
import type { Omission } from "../../../evidence/plugin.ts";
import type { ServerEntry } from "../../../settings/mcp.ts";
import { targetOf } from "../../../system/references.ts";
import { isObject, type JsonObject, quoted } from "../../../system/values.ts";
import type { Listing } from "../../../mcp/listing.ts";
import { limitIn } from "./limits.ts";

/** These only explain. That a tool is lost is for the host to show. */
export interface Loss {
  cause: string;
  fix: string;
}

const LIST_LIMIT_MS = 1500;
const UNEXPLAINED_FIX =
  "check that the server lists it in every session, and that no tools.deny or tools.allow hides it";

export function listedTools({ pages }: Listing): (JsonObject & { name: string })[] {
  return pages
    .flatMap(({ tools }) => (Array.isArray(tools) ? tools : []))
    .filter((tool): tool is JsonObject & { name: string } => isObject(tool) && typeof tool.name === "string");
}

/** What in a server's own list, or its entry, makes OpenClaw drop all of its tools. */
export function flawOfServer(listing: Listing, entry: ServerEntry): Loss | undefined {
  if (listing.transport !== "stdio" && listing.transport !== (entry.transport ?? "sse"))
    return {
      cause: `it speaks ${listing.transport}, but its entry ${entry.transport ? `says ${entry.transport}` : "has no transport, which means sse"}`,
      fix: `set  "transport": "${listing.transport}"  in its entry`,
    };
  const invalid = listing.pages.map(invalidityOf).find(Boolean);
  if (invalid) return invalid;
  for (const { name, outputSchema } of listedTools(listing)) {
    const reference = danglingReferenceIn(outputSchema);
    if (reference)
      return {
        cause: `the outputSchema of ${quoted([name])} refers to ${reference}, which it does not define`,
        fix: "define that $ref in the schema, or write it out",
      };
  }
  const limitMs = limitIn(entry.requestTimeoutMs) ?? LIST_LIMIT_MS;
  if (listing.tookMs < limitMs) return undefined;
  return {
    cause: `tools/list took ${(listing.tookMs / 1000).toFixed(1)} s, and OpenClaw waits ${limitMs / 1000} s`,
    fix: "answer tools/list at once, or set requestTimeoutMs in the server's entry",
  };
}

/** Why OpenClaw leaves out one tool of a server that it otherwise takes. */
export function omissionOf(
  name: string,
  listing: Listing,
  { toolFilter }: ServerEntry,
  host: string,
): Omit<Omission, "tool"> {
  const same = listedTools(listing).filter((tool) => tool.name.trim() === name.trim());
  const [{ execution, _meta: meta } = {} as JsonObject] = same;
  const visibility = isObject(meta) && isObject(meta.ui) ? meta.ui.visibility : undefined;
  if (isFilteredOut(name, toolFilter))
    return { kind: "unavailable", cause: "The server's toolFilter leaves it out.", fix: "" };
  if (Array.isArray(visibility) && !visibility.includes("model"))
    return { kind: "unavailable", cause: "It is meant for the server's own app, and not for a model.", fix: "" };
  const dropped = (why: string, fix: string): Omit<Omission, "tool"> => ({
    kind: "dropped",
    cause: `The server lists ${quoted([name])}${why}, so no agent gets it.`,
    fix,
  });
  if (same.length > 1)
    return dropped(` ${same.length} times, and ${host} drops such a name in silence`, "list each name once");
  if (isObject(execution) && execution.taskSupport === "required")
    return dropped(
      ` as one that must run as a task, which ${host} cannot do`,
      'set its execution.taskSupport to "optional", and answer a plain call too',
    );
  return dropped(`, but ${host} does not offer it`, UNEXPLAINED_FIX);
}

/** Whether OpenClaw is known to leave this tool out, and so to give it no name. */
export function isLeftOut(name: string, listing: Listing, entry: ServerEntry): boolean {
  return omissionOf(name, listing, entry, "").fix !== UNEXPLAINED_FIX;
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

function invalidityOf(page: JsonObject): Loss | undefined {
  const [issue] = ListToolsResultSchema.safeParse(page).error?.issues ?? [];
  if (!issue) return undefined;
  const [first, index, ...rest] = issue.path;
  if (first === "nextCursor")
    return {
      cause: `its tools/list has "nextCursor": ${JSON.stringify(page.nextCursor)}`,
      fix: "leave nextCursor out of the last page",
    };
  const tool =
    Array.isArray(page.tools) && typeof index === "number" ? (page.tools[index] as JsonObject | null) : undefined;
  if (!tool)
    return {
      cause: `its tools/list is not valid (${issue.path.join(".")}: ${issue.message})`,
      fix: "answer tools/list with { tools: [ … ] }",
    };
  return {
    cause: `its tool ${quoted([String(tool.name)])} is not valid (${rest.join(".")}: ${issue.message}), and one such tool loses them all`,
    fix: String(rest[0]).endsWith("Schema")
      ? `give ${quoted([String(tool.name)])} an ${String(rest[0])} such as { "type": "object", "properties": {} }`
      : `correct ${rest.join(".")} of ${quoted([String(tool.name)])}`,
  };
}

function isFilteredOut(name: string, filter: unknown): boolean {
  const { include, exclude } = isObject(filter) ? filter : ({} as JsonObject);
  const matches = (patterns: unknown): boolean =>
    Array.isArray(patterns) &&
    patterns.some((pattern) =>
      new RegExp(
        `^${String(pattern)
          .trim()
          .replaceAll(/[^\w*]/g, "\\$&")
          .replaceAll("*", ".*")}$`,
      ).test(name),
    );
  return matches(exclude) || (Array.isArray(include) && include.length > 0 && !matches(include));
}
