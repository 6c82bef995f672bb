import type { ServerEntry } from "../settings/mcp.ts";
import type { Listing } from "./listing.ts";
import type { ServerSetup } from "./server-process.ts";

/** What makes a plugin under test an MCP server. */
export interface ServerSource {
  /** Its key in the host's config. */
  name: string;
  entry: ServerEntry;
  /** The folder of the plugin that brings it. It runs in a copy of that. */
  broughtBy?: string;
  /** A plugin or an installation brings it, so the user has not chosen to contact its address. */
  isImplied?: boolean;
  /** Some of its variables are placeholders for secrets. */
  hasPlaceholders?: boolean;
  /** Both present once the kit has asked it for its tools. */
  setup?: ServerSetup;
  listing?: Listing;
}
