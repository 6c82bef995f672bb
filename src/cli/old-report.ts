import { existsSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { mutationReport } from "../mutation/report.ts";
import { unfinishedReport } from "../report/build.ts";
import { isSameFile } from "../report/read.ts";
import { writeFormats, writeReport } from "../report/write.ts";
import { readDotEnv } from "../settings/dot-env.ts";
import { writeJson } from "../system/files.ts";
import { expandHome } from "../system/paths.ts";
import { attempt } from "../system/values.ts";
import { takeBaseline } from "./baseline.ts";
import { readsOwnOutput } from "./coverage-inputs.ts";

/**
 * Marks the report that a command will replace as unfinished, before its flags or settings can fail it. `words` are the
 * raw ones, so that a report named after a misspelt flag is known for an input too.
 */
export function retireOldReport(command: string, flags: { out?: string; config?: string }, words: string[]): void {
  const folder = folderOf(command, flags);
  const file = join(folder, command === "mutate" ? "mutation.json" : "report.json");
  if (!existsSync(file)) return;
  if (command === "mutate")
    return writeJson(file, mutationReport([], { complete: false, problem: "The run did not finish." }));

  const paths = words
    .flatMap((word) => (word.startsWith("--") ? word.split(/=(.*)/s, 2) : word))
    .filter((word, index, all) => all[index - 1] !== "--out" && existsSync(word));
  // Taking a baseline keeps a copy of it.
  const isOnlyCopy =
    command === "coverage"
      ? readsOwnOutput(paths, folder)
      : paths.some((path) => isSameFile(path, file)) && !attempt(() => takeBaseline(file, folder));
  (isOnlyCopy ? writeFormats : writeReport)(folder, unfinishedReport());
}

/** Where the settings would put the report. They may not load, so only the one variable is read. */
function folderOf(command: string, { out, config = "." }: { out?: string; config?: string }): string {
  const root = attempt(() => statSync(config).isDirectory()) ? config : dirname(config);
  const variable = { ...attempt(() => readDotEnv(root)), ...process.env }.DISPATCH_PROBE_REPORT_DIR;
  const chosen = out ?? (command !== "coverage" && variable?.trim() ? variable : undefined);
  return resolve(chosen === undefined ? join(root, "dispatch-report") : expandHome(chosen));
}
