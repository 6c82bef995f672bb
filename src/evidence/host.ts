import type { Form } from "./forms.ts";

/** What the diagnosis may know of the host. */
export interface HostFacts {
  name: string;
  version: string;
  /** Such as "OpenClaw 2026.9.6". */
  label: string;
  /** It takes only MCP servers, and what its model gets is held against what they list and answer. */
  isAgent?: boolean;
  dropsUndeclaredTools: boolean;
  /** It adds a missing `items` or `properties` to a schema before a provider sees it. */
  completesSchemas: boolean;
  /** A tool can have the host record its call as a failure. */
  recordsFailures: boolean;
  /** The forms in which a provider sees a schema. Default: all. */
  schemaForms?: Form[];
  /** Whether a line of its log says why it left a tool out. */
  isToolComplaint(line: string): boolean;
}

const TITLES = new Map([
  ["openclaw", "OpenClaw"],
  ["claude-code", "Claude Code"],
  ["codex", "Codex"],
  ["gemini", "Gemini CLI"],
  ["opencode", "OpenCode"],
]);

export function labelOf({ name, version }: Pick<HostFacts, "name" | "version">): string {
  return `${TITLES.get(name) ?? name} ${version}`;
}
