import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import type { Confinement } from "../confinement/index.ts";
import { codeAt } from "../confinement/readable.ts";
import { allows } from "../evidence/allowance.ts";
import { type Denial, describeDenials, hostsApart, withDenial } from "../evidence/denial.ts";
import type { PluginFailure } from "../evidence/plugin.ts";
import { printable } from "../report/text.ts";
import type { Settings } from "../settings/load.ts";
import type { ServerEntry } from "../settings/mcp.ts";
import { step } from "../system/progress.ts";
import { type Listing, type ListingFailure, listTools } from "./listing.ts";
import { codeOfServer, denialsOf, refusedStart, type ServerSetup } from "./server-process.ts";
import { npmOf } from "../installers/npm.ts";
import { fetchServer, launcherOf } from "./fetch/index.ts";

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

/** Starts a server once, with no host, to learn its own list of tools. `entry` is how it is to be started. */
export async function withListing<Source extends { id: string; server: ServerSource; failure?: PluginFailure }>(
  source: Source,
  run: { scratch: string; settings: Settings; confinement: Confinement },
  entry = source.server.entry,
): Promise<Source> {
  const { server } = source;
  const { scratch, settings } = run;
  const host = entry.command || !URL.canParse(entry.url ?? "") ? undefined : new URL(entry.url ?? "").hostname;
  if (host && server.isImplied && !allows(["localhost", ...settings.allowHosts], host))
    return { ...source, failure: { kind: "unconfigured", detail: `it is at ${host}, which allowHosts does not name` } };

  const folder = mkdtempSync(join(scratch, "server-"));
  const launcher = launcherOf(entry);
  // A plugin's own files must not choose which of the user's variables npm gets.
  const isUsers = !server.broughtBy;
  const project = (isUsers && entry.cwd) || settings.root;
  const fetched = launcher?.canFetch
    ? await step(printable(`Fetching ${source.id}`), () => fetchServer(entry, { folder, project, isUsers }))
    : { entry, reads: [] };
  if ("problem" in fetched)
    return { ...source, failure: { kind: "not-loaded", detail: fetched.problem, cause: { kind: "not-fetched" } } };
  const refused = refusedStart(entry, run.confinement.duties);
  if (refused) return { ...source, failure: { kind: "unconfigured", detail: describeDenials([refused]) } };
  const setup: ServerSetup = {
    ...fetched,
    name: server.name,
    folder,
    allowedHosts: settings.allowHosts,
    confinement: run.confinement,
    // An entry that a plugin brings may name any path.
    reads: [...fetched.reads, ...(server.broughtBy ? codeAt(server.broughtBy) : codeOfServer(entry, settings.root))],
    launcherEnv: launcher?.canFetch === false ? await registriesOf(project) : {},
  };
  const listed = await step(printable(`Asking ${source.id} for its tools`), () => listTools(setup));
  return "pages" in listed
    ? { ...source, server: { ...server, entry, setup, listing: listed } }
    : { ...source, failure: failureOf(listed, server, setup) };
}

function failureOf(
  { kind, problem, isUnauthorised }: ListingFailure,
  { hasPlaceholders }: ServerSource,
  setup: ServerSetup,
): PluginFailure {
  const denials = denialsOf(setup, true).reduce<Denial[]>(withDenial, []);
  const { sslVerify, clientCert } = setup.entry;
  const mayLackAccess = kind === "no-list" || kind === "not-reached";
  const isCutOff = setup.allowedHosts.length === 0 || denials.length > 0;
  const launcher = isCutOff && launcherOf(setup.entry)?.name;
  if (!launcher && denials.length > 0 && (hostsApart(denials).denials.length > 0 || mayLackAccess))
    return { kind: "unconfigured", detail: `it did not list its tools. ${describeDenials(denials)} ${problem}` };
  const excuse =
    (launcher &&
      `${launcher} downloads it as it starts, when it has no network (install the server first and name its program, or add its registry to allowHosts)`) ||
    (isUnauthorised && "it wants credentials that its headers do not hold") ||
    ((sslVerify === false || clientCert !== undefined) && "the kit cannot apply its TLS settings") ||
    (hasPlaceholders && "it got placeholders for its secrets");
  if (excuse && mayLackAccess)
    return { kind: "unconfigured", detail: `${excuse}, and did not list its tools: ${problem}` };
  return { kind: "not-loaded", detail: problem, cause: { kind } };
}

/** A launcher that runs with the server gets no token, but must not look for a private name in a public registry. */
async function registriesOf(project: string): Promise<NodeJS.ProcessEnv> {
  const { registries } = await npmOf(project);
  // It would spend over a minute on a connection that is refused for good.
  return Object.fromEntries(
    Object.entries({ ...registries, fetch_retries: "0" }).map(([key, url]) => [
      `npm_config_${key}`,
      url.replace(/\/\/[^/]*@/, "//"),
    ]),
  );
}
