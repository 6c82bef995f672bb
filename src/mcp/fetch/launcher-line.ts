import { runProcess } from "../../system/processes.ts";

export interface LauncherLine {
  /** Those after the launcher's own command, each with its value if that is a word of its own. */
  options: [name: string, ...value: string[]][];
  program: string;
  args: string[];
  valueOf: (option: string) => string | undefined;
}

/** Tells a launcher's options from the program that it is to run. Its own help says which of them take a value. */
export async function readLauncherLine(launcher: string, verb: string[], words: string[]): Promise<LauncherLine> {
  const help = await runProcess({ name: launcher, file: launcher, args: [...verb, "--help"] });
  const valued = help.output
    .lines()
    .map((line) => /^ {2,6}(-\S.*?)(?: {2}|$)/.exec(line)?.[1] ?? "")
    .filter((usage) => / [<{A-Z]/.test(usage))
    .flatMap((usage) => usage.match(/(?<=^| )-[\w-]+/g) ?? []);
  const options: LauncherLine["options"] = [];
  const rest = [...words];
  while (rest[0]?.startsWith("-")) {
    const name = rest.shift() ?? "";
    if (name === "--") break;
    options.push([name, ...rest.splice(0, valued.includes(name) ? 1 : 0)]);
  }
  const [program = "", ...args] = rest;
  const all = [...verb, ...options.flat()].flatMap((word) => (word.startsWith("--") ? word.split(/=(.*)/s, 2) : word));
  return {
    options,
    program,
    args,
    valueOf: (option) => (all.includes(option) ? all[all.indexOf(option) + 1] : undefined),
  };
}
