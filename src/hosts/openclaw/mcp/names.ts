const MAX_SERVER_LENGTH = 30;
const MAX_LENGTH = 64;

/** A server's tools by their own names. The host names only those that it takes. */
export interface OwnNames {
  taken: string[];
  leftOut: string[];
}

/**
 * The names under which OpenClaw offers each server's tools, by their own names. A call shows whether a name is right,
 * since the proxy sees which tool it reaches.
 */
export function offeredNames(servers: Map<string, OwnNames>): Map<string, Map<string, string>> {
  const [prefixes, claimed] = [new Set<string>(), new Set<string>()];
  return new Map(
    [...servers].map(([server, { taken, leftOut }]) => {
      const prefix = claim(spelled(server, "mcp"), MAX_SERVER_LENGTH, prefixes);
      const sorted = [...taken.toSorted((a, b) => a.localeCompare(b)), ...leftOut];
      return [
        server,
        new Map(sorted.map((tool) => [tool, claim(`${prefix}__${spelled(tool, "tool")}`, MAX_LENGTH, claimed)])),
      ];
    }),
  );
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
