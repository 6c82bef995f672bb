import { delimiter, join } from "node:path";
import type { Settings } from "../settings/load.ts";
import { type Command, runOrFail } from "../system/processes.ts";
import { step } from "../system/progress.ts";

export async function runBuild({ build, root }: Pick<Settings, "build" | "root">): Promise<void> {
  if (build !== undefined) await step("Building", () => runOrFail(projectCommand("The build", build, root)));
}

/** A command line of the settings, which finds the project's own programs as a script of npm's does. */
export function projectCommand(name: string, line: string, root: string, env: NodeJS.ProcessEnv = {}): Command {
  const PATH = [join(root, "node_modules", ".bin"), process.env.PATH].join(delimiter);
  return { name, file: line, shell: true, cwd: root, env: { ...process.env, PATH, ...env } };
}
