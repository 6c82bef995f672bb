import { delimiter, join } from "node:path";
import type { Settings } from "../settings/load.ts";
import { runOrFail } from "../system/processes.ts";
import { step } from "../system/progress.ts";

/** Runs the settings' `build`, which finds the project's own programs as a script of npm's does. */
export async function runBuild({ build, root }: Pick<Settings, "build" | "root">): Promise<void> {
  if (build === undefined) return;
  const env = { ...process.env, PATH: [join(root, "node_modules", ".bin"), process.env.PATH].join(delimiter) };
  await step("Building", () => runOrFail({ name: "The build", file: build, shell: true, cwd: root, env }));
}
