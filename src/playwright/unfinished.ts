import { statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { parseArgs } from "node:util";
import { unfinishedReport } from "../report/build.ts";
import { writeReport } from "../report/write.ts";
import { reportFolderIn } from "../settings/environment.ts";
import { ROUND_VARIABLE } from "./protocol.ts";

/** Whatever becomes of this run, an earlier green report must not speak for it, even if the settings cannot be read. */
export function markUnfinished(root: string, problem?: string): void {
  writeReport(reportFolderIn(root), unfinishedReport([], problem));
}

/** `playwright test` can fail on its config or flags before it has made any reporter. */
export function markIfTestsAreDue(): void {
  const [, program = "", command] = process.argv;
  if (command !== "test" || !program.includes("playwright") || process.env[ROUND_VARIABLE]) return;
  if (!["list", "ui", "ui-host", "ui-port"].some((flag) => flag in givenFlags())) markUnfinished(configFolder());
}

/** Playwright does not tell a config where it lies. Its workers need not know, since they inherit the `.env` there. */
export function configFolder(): string {
  const config = resolve(String(givenFlags().config ?? "."));
  return statSync(config).isDirectory() ? config : dirname(config);
}

function givenFlags(): Record<string, string | boolean | undefined> {
  return parseArgs({ options: { config: { type: "string", short: "c" } }, strict: false }).values;
}
