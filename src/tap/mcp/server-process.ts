import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Readable, Writable } from "node:stream";
import { pathToFileURL } from "node:url";
import type { ServerEntry } from "../../settings/mcp.ts";
import { readText } from "../../system/files.ts";
import { builtFile } from "../../system/package.ts";
import { type StartedProcess, startProcess } from "../../system/processes.ts";
import { isObject, jsonIn } from "../../system/values.ts";
import { PRELOAD_VARIABLE, type PreloadOptions } from "../node/events.ts";

/** All that it takes to start a server, as often as that is needed. */
export interface ServerSetup {
  name: string;
  entry: ServerEntry;
  /** Its own part of the scratch folder. */
  folder: string;
  allowedHosts: string[];
  /** What else it must be able to read, such as the Python that its environment links to. Some may not exist. */
  reads: string[];
  /** Where a launcher that downloads it as it starts, such as `pnpm dlx`, is to look. */
  launcherEnv: NodeJS.ProcessEnv;
}

export interface ServerProcess extends StartedProcess {
  stdin: Writable;
  stdout: Readable;
}

/** `env` is what the server's client passes it. A Node server gets the network guard on top. */
export function startServer(setup: ServerSetup, env: NodeJS.ProcessEnv): ServerProcess {
  const { name, entry, folder, allowedHosts, launcherEnv } = setup;
  const [home, temporary] = [join(folder, "home"), join(folder, "tmp")];
  for (const path of [home, temporary]) mkdirSync(path, { recursive: true, mode: 0o700 });
  const preload: PreloadOptions = {
    eventsFile: eventsFileOf(setup),
    kitPid: -1,
    socketFolder: folder,
    allowedHosts,
    isServer: true,
  };
  const started = startProcess({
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
  });
  const { stdin, stdout } = started.stdio as Pick<ServerProcess, "stdin" | "stdout">;
  // Writing to a server that has ended fails, and its ending says more.
  stdin.on("error", () => undefined);
  return { ...started, stdin, stdout };
}

/** What the guard has told of a server, with a host for each refusal. It says nothing of one that is not written for Node. */
export function guardReport(setup: ServerSetup): { isGuarded: boolean; refusals: string[] } {
  const file = eventsFileOf(setup);
  const events = (existsSync(file) ? readText(file) : "").split("\n").map(jsonIn).filter(isObject);
  return {
    isGuarded: events.some(({ kind }) => kind === "guarded"),
    refusals: events.filter(({ kind }) => kind === "blocked").map(({ host }) => String(host)),
  };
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
