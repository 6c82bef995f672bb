import { mkdtempSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { allows } from "../../../evidence/allowance.ts";
import type { PluginFailure } from "../../../evidence/plugin.ts";
import { printable } from "../../../report/text.ts";
import type { ServerEntry } from "../../../settings/mcp.ts";
import { step } from "../../../system/progress.ts";
import { unique } from "../../../system/values.ts";
import { type ListingFailure, listTools } from "../../../tap/mcp/listing.ts";
import { guardReport, type ServerSetup } from "../../../tap/mcp/server-process.ts";
import type { RunContext } from "../../session.ts";
import { npmEnvironment } from "../plugins/install.ts";
import type { ServerSource } from "./entry.ts";
import { inCopyOfPlugin, type McpSource } from "./source.ts";

const NO_SECRET_EXPLAINS =
  /could not be started|Cannot find (module|package)|No module named|can't open file|on the line of an answer/;

/** Starts a server once, with no host, to learn its own list of tools. */
export async function withListing(source: McpSource, run: RunContext): Promise<McpSource> {
  const { server } = source;
  if (server.listing || source.failure) return source;
  const { scratch, settings } = run;
  const entry = server.broughtBy ? inCopyOfPlugin(server.entry, server.broughtBy, scratch) : server.entry;
  const host = entry.command || !URL.canParse(entry.url ?? "") ? undefined : new URL(entry.url ?? "").hostname;
  if (host && server.isImplied && !allows(["localhost", ...settings.allowHosts], host))
    return { ...source, failure: { kind: "unconfigured", detail: `it is at ${host}, which allowHosts does not name` } };

  const setup: ServerSetup = {
    name: server.name,
    entry,
    folder: mkdtempSync(join(scratch, "server-")),
    allowedHosts: settings.allowHosts,
    launcherEnv: await launcherEnvironment(entry),
  };
  const listed = await step(printable(`Asking ${source.id} for its tools`), () => listTools(setup));
  return "pages" in listed
    ? { ...source, server: { ...server, entry, setup, listing: listed } }
    : { ...source, failure: failureOf(listed, server, setup) };
}

function failureOf(
  { problem, isUnauthorised }: ListingFailure,
  { hasPlaceholders }: ServerSource,
  setup: ServerSetup,
): PluginFailure {
  const blockedHosts = unique(guardReport(setup).refusals);
  const { sslVerify, clientCert } = setup.entry;
  const excuse =
    (blockedHosts.length > 0 &&
      `the network guard refused it ${blockedHosts.join(", ")}, which allowHosts can allow`) ||
    (isUnauthorised && "it wants credentials that its headers do not hold") ||
    ((sslVerify === false || clientCert !== undefined) && "the kit cannot apply its TLS settings") ||
    (hasPlaceholders && "it got placeholders for its secrets");
  if (excuse && !NO_SECRET_EXPLAINS.test(problem))
    return { kind: "unconfigured", detail: `${excuse}, and did not list its tools: ${problem}` };
  const fix = setup.entry.command
    ? problem.includes("standard output")
      ? "write nothing but protocol messages to standard output; log to standard error"
      : "correct the server's command, its variables or the error above; it has a scratch home, and only the variables in its env"
    : "start the server, or correct its url";
  return { kind: "not-loaded", detail: problem, fix };
}

async function launcherEnvironment({ command = "" }: ServerEntry): Promise<NodeJS.ProcessEnv> {
  if (/^(npx|npm|pnpm|pnpx|yarn|bunx)$/.test(basename(command))) return npmEnvironment();
  if (!/^(uvx?|pipx|docker)$/.test(basename(command))) return {};
  const inherited = Object.entries(process.env).filter(([name]) =>
    /^(UV_|PIP_|DOCKER_|SSL_CERT_|(https?|no)_proxy$)/i.test(name),
  );
  const { XDG_CACHE_HOME = join(homedir(), ".cache"), XDG_DATA_HOME = join(homedir(), ".local/share") } = process.env;
  const places = { UV_CACHE_DIR: join(XDG_CACHE_HOME, "uv"), UV_PYTHON_INSTALL_DIR: join(XDG_DATA_HOME, "uv/python") };
  return { ...places, ...Object.fromEntries(inherited) };
}
