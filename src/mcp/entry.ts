// What a server's entry says of its files, before anything is started.
import { basename, delimiter, dirname, resolve } from "node:path";
import type { GuardDuties } from "../confinement/index.ts";
import { codeAt, programChain, projectAround } from "../confinement/readable.ts";
import type { Denial } from "../evidence/denial.ts";
import type { ServerEntry } from "../settings/mcp.ts";
import { realPathOf } from "../system/paths.ts";

const SCRIPT = /\.([cm]?[jt]sx?|py|sh|rb|php|jar|dll)$/;

/** The code that a server's entry names. Other paths in it may be data, which only allowPaths opens. */
export function codeOfServer({ command = "", args, env, cwd }: ServerEntry, root: string): string[] {
  const from = (path: string): string => resolve(cwd ?? root, path);
  const scripts = scriptsIn([command, ...args], cwd ?? root);
  const searched = [env.PYTHONPATH, env.NODE_PATH].flatMap((list) => list?.split(delimiter).map(from) ?? []);
  // The folder of a client's file may hold that client's secrets, unless it is a project.
  const folder = cwd === root ? [root] : projectAround(cwd ?? root);
  const own = command.includes("/") ? projectAround(from(command)) : [];
  return [...scripts.map(dirname), ...scripts, ...searched, ...folder, ...own].flatMap((path) => codeAt(path));
}

/** Where its author edits it: the folders of its scripts, and the project in which it starts. */
export function foldersOfServer({ command = "", args, cwd = "." }: ServerEntry): string[] {
  const isProject = projectAround(resolve(cwd)).length > 0;
  return [...scriptsIn([command, ...args], cwd).map(dirname), ...(isProject ? [resolve(cwd)] : [])];
}

function scriptsIn(words: string[], folder: string): string[] {
  return words.filter((word) => SCRIPT.test(word)).flatMap((word) => realPathOf(resolve(folder, word)) ?? []);
}

/** Where the kernel leaves the network open, only the guard closes it, and that runs in Node alone. */
export function refusedStart({ command, env, cwd }: ServerEntry, { allowedPrograms }: GuardDuties): Denial | undefined {
  if (!command || !allowedPrograms) return undefined;
  const chain = programChain(command, env.PATH ?? process.env.PATH ?? "", cwd ?? ".").map((file) => basename(file));
  const mayStart = ["node", ...allowedPrograms].some((allowed) => chain.includes(basename(allowed)));
  return mayStart || chain.length === 0 ? undefined : { act: "start", target: basename(command) };
}
