// A server has no network and no registry token. So the user's own launcher downloads it first, with a stub in the
// place of its program. The stub writes a script that starts that program as the launcher would have, and removes the
// launcher's copies of the registry's answers, which may hold an address with a password.
import { existsSync, mkdirSync, renameSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { codeAt } from "../../confinement/readable.ts";
import type { ServerEntry } from "../../settings/mcp.ts";
import { KitError, withLastOutput } from "../../system/errors.ts";
import { ancestry, isWithin, realPathOf } from "../../system/paths.ts";
import { REGISTRY_TROUBLE, runInstall, variablesLike } from "../../installers/run.ts";
import { withNpm } from "./npm.ts";
import type { Plan, Request } from "./plan.ts";
import { withPython } from "./python.ts";

/**
 * Each pattern is held against the program's name and its arguments. Its function gives a plan, or the command line of
 * a server that needs no download. A launcher with no function cannot be split.
 */
const LAUNCHERS: [RegExp, ((request: Request) => Promise<Plan | string[]>)?][] = [
  [/^(npx|npm (exec|x)) /, withNpm],
  [/^(uvx|uv tool run) /, (request) => withPython(request, "--from")],
  [/^pipx run /, (request) => withPython(request, "--spec")],
  [/^uv (--(directory|project)[ =].+? |-\S+ )*run /, (request) => withPython(request)],
  [
    /^(pnpx|bunx|(pnpm|yarn) (-\S+ )*dlx|bun x|deno .*\b(npm|jsr|https):\S+|go run \S+@\S+|uv .*run|npm (-\S+ )+(exec|x)) /,
  ],
];

/** The downloader that starts a server, if one does, and whether the kit can fetch that server beforehand. */
export function launcherOf({ command = "", args }: ServerEntry): { name: string; canFetch: boolean } | undefined {
  const [pattern, plan] = LAUNCHERS.find(([known]) => known.test(lineOf(command, args))) ?? [];
  return pattern && { name: basename(command), canFetch: plan !== undefined };
}

/**
 * Downloads a server into `folder`, runs none of its program, and gives the entry that starts it offline. Unless the
 * entry `isUsers`, a plugin has written it, and it can name only paths in that plugin's copy, which is beside `folder`.
 */
export async function fetchServer(
  entry: ServerEntry,
  { folder, project, isUsers }: { folder: string; project: string; isUsers: boolean },
): Promise<{ entry: ServerEntry; reads: string[] } | { problem: string }> {
  const { command = "", args, env } = entry;
  const [pattern, planFor] = LAUNCHERS.find(([known]) => known.test(lineOf(command, args))) ?? [];
  if (!pattern || !planFor) return { entry, reads: [] };
  const [target, home] = [join(folder, "fetched"), join(folder, "home")];
  for (const path of [join(target, "cache"), home]) mkdirSync(path, { recursive: true, mode: 0o700 });
  const verb = args.filter((_word, index) => !pattern.test(lineOf(command, args.slice(0, index))));
  const cwd = entry.cwd ?? home;
  const plan = await planFor({ command, verb, words: args.slice(verb.length), cwd, env, project, target, home });
  if (Array.isArray(plan)) return { entry: { ...entry, command: plan[0], args: plan.slice(1) }, reads: [] };

  const name = `Fetching a server with ${basename(command)}`;
  const copy = ancestry(cwd).find((path) => dirname(path) === dirname(folder));
  const isInCopy = (path: string): boolean => copy !== undefined && isWithin(copy, realPathOf(path) ?? "/");
  const reads = [
    ...plan.installed,
    ...(isUsers ? plan.named.flatMap((path) => codeAt(path)) : plan.named.filter(isInCopy)),
  ];
  const { code, description, output } = await runInstall(
    plan.installer,
    { name, file: command, args: plan.args, cwd, env: { ...(isUsers && variablesLike(/^PATH$/, env)), ...plan.env } },
    { reads, writes: [target, home] },
  );
  const script = join(target, "start");
  if (code !== 0 || !existsSync(script)) {
    if (output.lines().some((line) => REGISTRY_TROUBLE.test(line)))
      throw new KitError(withLastOutput(`${name} ${description}.`, output.tail()));
    return { problem: `${basename(command)} ${description} while fetching it: ${output.lines(8).join(" | ")}` };
  }
  if (existsSync(join(target, "kept"))) renameSync(join(target, "kept"), join(target, "cache"));
  return { entry: { ...entry, command: "/bin/sh", args: [script, ...plan.start] }, reads };
}

function lineOf(command: string, args: string[]): string {
  return `${[basename(command), ...args].join(" ")} `;
}
