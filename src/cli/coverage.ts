import { copyFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { placeInGit } from "../report/commit.ts";
import { mergeReports } from "../report/merge.ts";
import type { NamedReport } from "../report/merge/parts.ts";
import { printable } from "../report/text.ts";
import { DEFAULT_REPORT_FOLDER } from "../settings/environment.ts";
import { say } from "../system/progress.ts";
import { unique } from "../system/values.ts";
import { readsOwnOutput, reportsAt } from "./coverage-inputs.ts";
import { type OutputFlags, publish, reportFolder } from "./output.ts";

export async function coverage(paths: string[], flags: OutputFlags): Promise<number> {
  const folder = reportFolder(flags, { reportFolder: resolve(DEFAULT_REPORT_FOLDER) });
  const parts = paths.flatMap((path) => reportsAt(path, folder));
  if (readsOwnOutput(paths, folder)) copyFileSync(join(folder, "report.json"), join(folder, "input.json"));
  const stale = staleness(parts);
  // By hand, reports are also fetched from other commits just to be read.
  const inCi = !["", "0", "false"].includes(process.env.CI ?? "");
  if (!inCi) for (const line of stale) say(printable(line));
  return publish(mergeReports(parts, inCi ? stale : []), folder, flags);
}

/** Reports that agree with each other may still all be left over from another commit. */
function staleness(parts: NamedReport[]): string[] {
  const checkedOut = placeInGit(".").commit;
  const commits = unique(parts.flatMap(({ report }) => report.commit ?? []));
  if (checkedOut === undefined || commits.length === 0 || commits.includes(checkedOut)) return [];
  return [`The reports come from ${commits.toSorted().join(" and ")}, but the commit ${checkedOut} is checked out.`];
}
