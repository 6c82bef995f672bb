import { existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { mutationReport } from "../mutation/report.ts";
import { unfinishedReport } from "../report/build.ts";
import { isSameFile } from "../report/read.ts";
import { writeReport } from "../report/write.ts";
import { DEFAULT_REPORT_FOLDER, reportFolderIn } from "../settings/environment.ts";
import { writeJson } from "../system/files.ts";
import { attempt } from "../system/values.ts";
import { takeBaseline } from "./baseline.ts";
import { readsOwnOutput } from "./coverage.ts";
import { reportFolder } from "./output.ts";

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
  writeReport(folder, unfinishedReport(), { keepsJson: isOnlyCopy });
}

function folderOf(command: string, { out, config = "." }: { out?: string; config?: string }): string {
  const root = attempt(() => statSync(config).isDirectory()) ? config : dirname(config);
  return reportFolder({ out }, { reportFolder: command === "coverage" ? DEFAULT_REPORT_FOLDER : reportFolderIn(root) });
}
