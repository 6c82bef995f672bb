import { NO_MANIFEST, type PluginEvidence } from "../../evidence/plugin.ts";
import type { ServerSource } from "../../mcp/install.ts";
import type { Listing } from "../../mcp/listing.ts";
import { foldersOfServer } from "../../mcp/entry.ts";
import type { ServerSetup } from "../../mcp/setup.ts";
import type { ServerEntries, ServerEntry } from "../../settings/mcp.ts";
import type { PluginKind } from "../host.ts";
import type { Plugin } from "../plugin.ts";
import type { RunContext } from "../session.ts";

/** An MCP server as a plugin under test. */
export type ServerPlugin = Plugin & { server: ServerSource };
/** One that has told the kit its tools, and so can be put into a session. */
export type ListedServer = ServerPlugin & { server: { setup: ServerSetup; listing: Listing } };

/** What every host's kind of plugin says of a server. */
export const serverKind = {
  serverPlugins,
  install: (plugin: ServerPlugin, _release, run) => installServer(plugin, run),
  inspect: serverAtRest,
  needsOf: ({ server }: ServerPlugin) => ({ open: server.open ?? [], schema: undefined, code: "" }),
  importedPaths: ({ server }: ServerPlugin) => foldersOfServer(server.entry),
  valuesOf: ({ server }: ServerPlugin) => ({
    schemas: [],
    server: { ...server.entry, cwd: server.broughtBy ?? server.entry.cwd },
  }),
} satisfies Partial<PluginKind>;

export function isListedServer(plugin: Plugin): plugin is ListedServer {
  return (plugin as Partial<ServerPlugin>).server?.listing !== undefined;
}

export function serverPlugins(entries: ServerEntries, more: Partial<ServerSource> = {}): ServerPlugin[] {
  return Object.entries(entries)
    .filter(([, { enabled, disabled }]) => enabled !== false && !disabled)
    .map(([name, entry]) => ({
      id: name,
      isServer: true,
      runsElsewhere: !entry.command,
      folder: `mcp:${name}`,
      shownAs: name,
      declaredTools: undefined,
      exclusiveKinds: [],
      server: { name, entry, ...more },
    }));
}

/** Fetches a server and asks it for its tools. `entryOf` says how it is started, if not as its entry is written. */
export async function installServer<Source extends ServerPlugin>(
  source: Source,
  run: RunContext,
  entryOf?: () => ServerEntry,
): Promise<Source> {
  if (source.server.listing || source.failure) return source;
  const { withListing } = await import("../../mcp/install.ts");
  return withListing(source, run, serverAtRest(source), entryOf?.());
}

/** What is known of a server that no host has met. */
export function serverAtRest({ id, shownAs, failure }: ServerPlugin): PluginEvidence {
  return {
    id,
    folder: shownAs,
    entry: undefined,
    manifest: NO_MANIFEST,
    failure,
    server: { ownNames: {} },
    takenNames: [],
    log: [],
  };
}
