import { writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { z } from "zod";
import { modulesAround } from "../../confinement/readable.ts";
import { jsonIn } from "../../system/values.ts";
import { NPM_VARIABLES, npmOf } from "../../installers/npm.ts";
import { isAsNamed, textOf, variablesLike } from "../../installers/run.ts";
import type { Plan, Request } from "./plan.ts";

/** An install script's own `npm run` or `npx` inherits this shell, and is told apart by its folder. */
const STUB = `#!/bin/sh
case $PWD in "\${0%/*}"/*) exec /bin/sh "$@" ;; esac
{ env -i PATH="$PATH" START="$PWD" /bin/sh -c 'export -p'; printf 'cd "$START"\\n%s\\n' "$2"; } >"\${0%/*}/start"
rm -rf "\${0%/*}/cache/_cacache"
`;

const manifest = z.object({ name: z.string(), bin: z.union([z.string(), z.record(z.string(), z.string())]) });

/** npm starts the program through its script shell, so it can read its command line itself. */
export async function withNpm({ verb, words, cwd, env, project, target, home }: Request): Promise<Plan | string[]> {
  const own = words.slice(0, words.findIndex((word) => !word.startsWith("-")) + 1);
  const local = own.some((word) => /^(-p|--package)\b/.test(word)) ? undefined : localProgram(own.at(-1) ?? "", cwd);
  if (local) return [...(/\.[cm]?js$/.test(local) ? ["node"] : []), local, ...words.slice(own.length)];
  const installer = await npmOf(project);
  const stub = join(target, "stub");
  writeFileSync(stub, STUB, { mode: 0o700 });
  // An audit would tell the default registry the names of private packages.
  const flags = [`--script-shell=${stub}`, `--cache=${join(target, "cache")}`, "--logs-max=0", "--no-audit"];
  return {
    installer,
    args: [...verb, ...flags, ...words],
    // An install script may put what the server needs, such as a browser, into the home.
    env: { ...variablesLike(NPM_VARIABLES, env), ...variablesLike(/^(NPM|NODE_AUTH)_TOKEN$/, env), HOME: home },
    start: [],
    installed: [...installer.installed, ...modulesAround(cwd).filter(isAsNamed)],
    named: own.map((word) => resolve(cwd, word.replace(/^(-[\w-]+=)?(file:)?/, ""))),
  };
}

/** The program of a folder, or of the project itself. It needs no download, and npm would build it and change its mode. */
function localProgram(word: string, cwd: string): string | undefined {
  const isFolder = /^[./]/.test(word);
  const file = isFolder
    ? resolve(cwd, word, "package.json")
    : modulesAround(cwd).find((path) => path.endsWith(".json"));
  const { name = "", bin = {} } = manifest.safeParse(jsonIn(textOf([file ?? ""]))).data ?? {};
  const programs = typeof bin === "string" ? { [basename(name)]: bin } : bin;
  const program = isFolder ? (programs[basename(name)] ?? Object.values(programs)[0]) : programs[word];
  return file && program && resolve(dirname(file), program);
}
