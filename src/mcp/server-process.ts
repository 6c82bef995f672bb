import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { type StartedProcess, startProcess } from "../system/processes.ts";
import type { ServerSetup } from "./setup.ts";
import type { ServerTap } from "./tap.ts";

/** `passed` is what the server's client passes it. */
export function startServer(setup: ServerSetup, passed: NodeJS.ProcessEnv, tap: ServerTap): StartedProcess {
  const { name, entry, folder, launcherEnv, confinement, reads, madeUp } = setup;
  const [home, temporary] = [join(folder, "home"), join(folder, "tmp")];
  for (const path of [home, temporary]) mkdirSync(path, { recursive: true, mode: 0o700 });
  const tapped = tap.needs(passed);
  const command = {
    name: `The server ${name}`,
    file: entry.command ?? "",
    args: entry.args,
    cwd: entry.cwd ?? home,
    speaksOnStdio: true,
    env: {
      ...launcherEnv,
      // A snapshot is the same on every machine.
      ...(madeUp && { TZ: "UTC", ...madeUp.env }),
      TMPDIR: temporary,
      ...passed,
      HOME: entry.env.HOME ?? home,
      PATH: entry.env.PATH ?? process.env.PATH,
      ...tapped.env,
    },
  };
  const started = startProcess(
    confinement.confine(command, {
      reads: [...reads, ...tapped.reads],
      hosts: tapped.hosts,
      denialsFile: tap.eventsFile,
      startsByScripts: true,
    }),
  );
  // Writing to a server that has ended fails, and its ending says more.
  started.child.stdin?.on("error", () => undefined);
  return started;
}

/** How a server ended, or the `trouble` over which the kit ended it, with its own last words. */
export function lastWordsOf(server: StartedProcess, trouble?: string): string {
  const lines = server.output.lines(60).filter((line) => !/^\s+at |^Node\.js v|^\s*[\^~{}]*$/.test(line));
  const said = lines.slice(-8).join(" | ").replaceAll(/\s+/g, " ");
  const how = trouble ?? `it ${server.ending()?.description}`;
  return said ? `${how}. Its standard error: ${said}` : (trouble ?? `${how}, with nothing on its standard error`);
}
