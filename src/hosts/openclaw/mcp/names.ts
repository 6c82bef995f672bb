import { unique } from "../../../system/values.ts";
import type { ListedServer } from "../../servers/source.ts";
import { absenceOf } from "./losses.ts";

const MAX_SERVER_LENGTH = 30;
const MAX_LENGTH = 64;

/**
 * The names under which OpenClaw offers each server's tools, by their own names. A call shows whether a name is right,
 * since the proxy sees which tool it reaches.
 */
export function offeredNames(sources: ListedServer[]): Map<string, string>[] {
  const [prefixes, claimed] = [new Set<string>(), new Set<string>()];
  return sources.map(({ server }) => {
    const prefix = claim(spelled(server.name, "mcp"), MAX_SERVER_LENGTH, prefixes);
    const { tools } = server.listing;
    // A tool that OpenClaw is known to leave out gets no name from it.
    const taken = tools.filter((tool) => absenceOf(tool, server).kind === "listed-in-vain");
    const sorted = unique(
      [...taken.toSorted((a, b) => a.name.localeCompare(b.name)), ...tools].map(({ name }) => name),
    );
    return new Map(sorted.map((tool) => [tool, claim(`${prefix}__${spelled(tool, "tool")}`, MAX_LENGTH, claimed)]));
  });
}

function spelled(name: string, fallback: string): string {
  const plain = name.trim().replaceAll(/[^\w-]/g, "-") || fallback;
  return /^[a-z]/i.test(plain) ? plain : `${fallback}-${plain}`;
}

/** Names that differ only in case clash, and the later ones get a number. */
function claim(wanted: string, maxLength: number, taken: Set<string>): string {
  for (let serial = 1; ; serial++) {
    const suffix = serial === 1 ? "" : `-${serial}`;
    const name = wanted.slice(0, maxLength - suffix.length) + suffix;
    if (!taken.has(name.toLowerCase())) return (taken.add(name.toLowerCase()), name);
  }
}
