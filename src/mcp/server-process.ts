import { mkdirSync } from "node:fs";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { denialsIn } from "../confinement/denials.ts";
import type { Confinement, GuardDuties } from "../confinement/index.ts";
import { codeAt, programChain, projectAround } from "../confinement/readable.ts";
import type { Denial } from "../evidence/denial.ts";
import type { ServerEntry } from "../settings/mcp.ts";
import { builtFile } from "../system/package.ts";
import { realPathOf } from "../system/paths.ts";
import { type StartedProcess, startProcess } from "../system/processes.ts";
import { PRELOAD_VARIABLE, type PreloadOptions } from "../tap/node/events.ts";

/** All that it takes to start a server, as often as that is needed. */
export interface ServerSetup {
  name: string;
  entry: ServerEntry;
  /** Its own part of the scratch folder. */
  folder: string;
  allowedHosts: string[];
  confinement: Confinement;
  /** What else it must be able to read, such as the Python that its environment links to. Some may not exist. */
  reads: string[];
  /** Where a launcher that downloads it as it starts, such as `pnpm dlx`, is to look. */
  launcherEnv: NodeJS.ProcessEnv;
}

const SCRIPT = /\.([cm]?[jt]sx?|py|sh|rb|php|jar|dll)$/;

/** `env` is what the server's client passes it. A Node server gets the network guard on top. */
export function startServer(setup: ServerSetup, env: NodeJS.ProcessEnv): StartedProcess {
  const { name, entry, folder, allowedHosts, launcherEnv, confinement, reads } = setup;
  const [home, temporary] = [join(folder, "home"), join(folder, "tmp")];
  for (const path of [home, temporary]) mkdirSync(path, { recursive: true, mode: 0o700 });
  const preload: PreloadOptions = {
    eventsFile: eventsFileOf(setup),
    ...confinement.duties,
    allowedHosts,
    isServer: true,
  };
  const command = {
    name: `The server ${name}`,
    file: entry.command ?? "",
    args: entry.args,
    cwd: entry.cwd ?? home,
    speaksOnStdio: true,
    env: {
      ...launcherEnv,
      TMPDIR: temporary,
      ...env,
      HOME: entry.env.HOME ?? home,
      PATH: entry.env.PATH ?? process.env.PATH,
      NODE_OPTIONS: `${env.NODE_OPTIONS ?? ""} --import=${pathToFileURL(builtFile("tap/node/preload.js")).href}`,
      [PRELOAD_VARIABLE]: JSON.stringify(preload),
    },
  };
  const started = startProcess(
    confinement.confine(command, { reads, denialsFile: preload.eventsFile, startsByScripts: true }),
  );
  // Writing to a server that has ended fails, and its ending says more.
  started.child.stdin?.on("error", () => undefined);
  return started;
}

/** The code that a server's entry names. Other paths in it may be data, which only allowPaths opens. */
export function codeOfServer({ command = "", args, env, cwd }: ServerEntry, root: string): string[] {
  const from = (path: string): string => resolve(cwd ?? root, path);
  const scripts = [command, ...args]
    .filter((word) => SCRIPT.test(word))
    .flatMap((word) => realPathOf(from(word)) ?? []);
  const searched = [env.PYTHONPATH, env.NODE_PATH].flatMap((list) => list?.split(delimiter).map(from) ?? []);
  // The folder of a client's file may hold that client's secrets, unless it is a project.
  const folder = cwd === root ? [root] : projectAround(cwd ?? root);
  const own = command.includes("/") ? projectAround(from(command)) : [];
  return [...scripts.map(dirname), ...scripts, ...searched, ...folder, ...own].flatMap((path) => codeAt(path));
}

/** Where the kernel leaves the network open, only the guard closes it, and that runs in Node alone. */
export function refusedStart({ command, env, cwd }: ServerEntry, { allowedPrograms }: GuardDuties): Denial | undefined {
  if (!command || !allowedPrograms) return undefined;
  const chain = programChain(command, env.PATH ?? process.env.PATH ?? "", cwd ?? ".").map((file) => basename(file));
  const mayStart = ["node", ...allowedPrograms].some((allowed) => chain.includes(basename(allowed)));
  return mayStart || chain.length === 0 ? undefined : { act: "start", target: basename(command) };
}

export function denialsOf(setup: ServerSetup, withHabitual = false): Denial[] {
  return denialsIn(eventsFileOf(setup), withHabitual);
}

/** How a server ended, in its own last words. */
export function lastWordsOf(server: StartedProcess): string {
  const lines = server.output.lines(60).filter((line) => !/^\s+at |^Node\.js v|^\s*[\^~{}]*$/.test(line));
  const said = lines.slice(-8).join(" | ").replaceAll(/\s+/g, " ");
  return `${server.ending()?.description ?? "does not answer"}${said ? `. Its standard error: ${said}` : ", with nothing on its standard error"}`;
}

function eventsFileOf({ folder }: ServerSetup): string {
  return join(folder, "guard.jsonl");
}
