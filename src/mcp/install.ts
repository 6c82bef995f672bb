import { existsSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import type { Confinement } from "../confinement/index.ts";
import { codeAt } from "../confinement/readable.ts";
import { allows } from "../evidence/allowance.ts";
import { type Denial, describeDenials, hostsApart, withDenial } from "../evidence/denial.ts";
import type { PluginEvidence, PluginFailure } from "../evidence/plugin.ts";
import { printable } from "../report/text.ts";
import type { Settings } from "../settings/load.ts";
import { type ServerEntry, withoutUnfilled } from "../settings/mcp.ts";
import type { OpenSetting } from "../evidence/setting.ts";
import { step } from "../system/progress.ts";
import { type Listing, type ListingFailure, type Trial, tryListing } from "./listing.ts";
import { listOnMadeUp, openVariables } from "./made-up.ts";
import { codeOfServer, refusedStart } from "./entry.ts";
import type { ServerSetup } from "./setup.ts";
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
  /** The variables that it is known to take, and that its entry does not give. */
  open?: OpenSetting[];
}

/** The part of a run that a server needs. */
export interface Surroundings {
  settings: Settings;
  scratch: string;
  /** The folder that probes and plugins share, as the host sees it. */
  workspace: string;
  confinement: Confinement;
  /** Has the descriptions of the APIs, if there are any. */
  apisFile?: string;
  /** The services of the settings, each with the hosts that it answers for. They may still be starting. */
  mocks: { all: { url: URL; hosts: string[] }[]; ready: Promise<unknown> };
  /** Present in `check`: whether the stand-in answers, and whether settings are made up. */
  makesUp?: { answers: boolean; settings: boolean };
}

/** Starts a server once, with no host, to learn its own list of tools. `written` is how it is to be started. */
export async function withListing<Source extends { id: string; server: ServerSource; failure?: PluginFailure }>(
  source: Source,
  run: Surroundings,
  atRest: PluginEvidence,
  written = source.server.entry,
): Promise<Source> {
  const { server } = source;
  const { scratch, settings, mocks, makesUp } = run;
  const { entry, unfilled, unusable } = withoutUnfilled(written);
  const failed = (kind: PluginFailure["kind"], detail: string, cause?: PluginFailure["cause"]): Source => ({
    ...source,
    failure: { kind, detail, cause },
  });
  if (unusable) return failed("unconfigured", `its entry has ${unusable}, for which there is no value here`);
  const host = entry.command || !URL.canParse(entry.url ?? "") ? undefined : new URL(entry.url ?? "").hostname;
  if (host && server.isImplied && !allows(["localhost", ...settings.allowHosts], host))
    return failed("unconfigured", `it is at ${host}, which allowHosts does not name`);
  // The system would say that its program is missing.
  if (entry.command && entry.cwd && !existsSync(entry.cwd))
    return failed("not-loaded", `its cwd, ${entry.cwd}, does not exist`, { kind: "code-missing" });

  const folder = mkdtempSync(join(scratch, "server-"));
  const launcher = launcherOf(entry);
  // A plugin's own files must not choose which of the user's variables npm gets.
  const isUsers = !server.broughtBy;
  const project = (isUsers && entry.cwd) || settings.root;
  const fetched = launcher?.canFetch
    ? await step(printable(`Fetching ${source.id}`), () => fetchServer(entry, { folder, project, isUsers }))
    : { entry, reads: [] };
  if ("problem" in fetched) return failed("not-loaded", fetched.problem, { kind: "not-fetched" });
  const refused = refusedStart(entry, run.confinement.duties);
  if (refused) return failed("unconfigured", describeDenials([refused]));
  const setup: ServerSetup = {
    ...fetched,
    name: server.name,
    folder,
    allowedHosts: settings.allowHosts,
    confinement: run.confinement,
    // An entry that a plugin brings may name any path.
    reads: [...fetched.reads, ...(server.broughtBy ? codeAt(server.broughtBy) : codeOfServer(entry, settings.root))],
    launcherEnv: launcher?.canFetch === false ? await registriesOf(project) : {},
    tapping: {
      // A launcher that downloads as it starts has no use for made-up answers.
      standIn: Boolean(makesUp?.answers && entry.command && launcher?.canFetch !== false),
      claims: mocks.all.map(({ url, hosts }) => ({ hosts, port: Number(url.port) })),
      apisFile: run.apisFile,
      clockShiftMs: settings.environment.DISPATCH_PROBE_CLOCK_SHIFT_MS,
    },
  };
  const open = openVariables(entry, unfilled, folder);
  await mocks.ready;
  const trial = await step<Trial & Pick<ServerSetup, "madeUp">>(printable(`Asking ${source.id} for its tools`), () =>
    makesUp?.settings && setup.tapping.standIn ? listOnMadeUp(setup, open, atRest, run.workspace) : tryListing(setup),
  );
  const { listed, madeUp } = trial;
  return "pages" in listed
    ? { ...source, madeUp, server: { ...server, entry, setup, open, listing: listed } }
    : { ...source, failure: failureOf(listed, trial, server, setup) };
}

function failureOf(
  { kind, problem, isUnauthorised }: ListingFailure,
  { denials: refused, metStandIn, isOverSettings }: Trial & { isOverSettings?: boolean },
  { hasPlaceholders }: ServerSource,
  setup: ServerSetup,
): PluginFailure {
  const denials = refused.reduce<Denial[]>(withDenial, []);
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
    (metStandIn && "the stand-in answered its requests as it started") ||
    (isOverSettings && "it wants variables that could not be made up") ||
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
