// These only explain. That a tool is lost is for the agent's request to show.
import type { Omitting } from "../../evidence/cause.ts";
import type { PluginFailure } from "../../evidence/plugin.ts";
import { valueAt } from "../../system/values.ts";
import type { ProxiedServer } from "../servers/server.ts";
import { invalidityOf, listedTools } from "../servers/tools.ts";
import { lettersOf } from "./names.ts";

export function absenceOf(tool: string, server: ProxiedServer): Omitting {
  const { listing } = server.source.server;
  const offered = offeredBy(server);
  const [first, ...later] = listing.pages.map((page) =>
    listedTools({ ...listing, pages: [page] }).map(({ name }) => name),
  );
  const visibility = fieldOf(tool, server, ["_meta", "ui", "visibility"]);
  const other = offered.find((name) => lettersOf(name) === lettersOf(tool));
  if (Array.isArray(visibility) && !visibility.includes("model"))
    return { kind: "unavailable", reason: "It is meant for the server's own app, and not for a model." };
  if (!first?.includes(tool) && !later.flat().some((name) => offered.includes(name)))
    return { kind: "later-page", tool };
  if (other !== undefined) return { kind: "name-merged", tool, other };
  return { kind: needsTask(tool, server) ? "needs-task" : "left-out", tool };
}

/** Present if the agent offers none of a server's tools, and not for reasons of their own. */
export function failureOf(server: ProxiedServer): PluginFailure | undefined {
  const { source, proxy, ownNames } = server;
  const isExplained = [...ownNames.values()].every((tool) => needsTask(tool, server));
  if (offeredBy(server).length > 0 || isExplained) return undefined;
  const { pages, transport } = source.server.listing;
  const flaw = pages.map(invalidityOf).find(Boolean);
  const detail = proxy.trouble ?? `it lists its tools to the kit over ${transport}, and the model is offered none`;
  return { kind: "not-loaded", ...(flaw ?? { detail, cause: { kind: "lost-by-agent" } }) };
}

export function needsTask(tool: string | undefined, server: ProxiedServer): boolean {
  return fieldOf(tool, server, ["execution", "taskSupport"]) === "required";
}

function fieldOf(tool: string | undefined, { source }: ProxiedServer, path: string[]): unknown {
  return valueAt(
    listedTools(source.server.listing).find(({ name }) => name === tool),
    path,
  );
}

function offeredBy({ ownNames, offers }: ProxiedServer): string[] {
  return [...ownNames].flatMap(([name, own]) => (offers.get(name)?.offered ? own : []));
}
