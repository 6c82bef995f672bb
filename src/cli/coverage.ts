import { copyFileSync, statSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { globSync } from "tinyglobby";
import { placeInGit } from "../report/commit.ts";
import { mergeReports } from "../report/merge.ts";
import type { NamedReport } from "../report/merge/parts.ts";
import { isSameFile, readReport } from "../report/read.ts";
import { printable } from "../report/text.ts";
import { DEFAULT_REPORT_FOLDER } from "../settings/environment.ts";
import { UsageError } from "../system/errors.ts";
import { say } from "../system/progress.ts";
import { attempt, unique } from "../system/values.ts";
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

/** The reports that a file or a folder on the command line of `coverage` stands for. */
function reportsAt(path: string, outFolder: string): NamedReport[] {
  const { files, earlier } = filesAt(path, outFolder);
  if (earlier) say(printable(`${relative(".", earlier)} is taken for an earlier merge, and replaced.`));
  if (files.length === 0) throw new UsageError(`There is no report.json to merge in ${resolve(path)}.`);
  return files.map((file) => ({ name: relative(".", file), report: readReport(file) }));
}

/** Whether the report that the merge will replace is one of those to merge. */
export function readsOwnOutput(paths: string[], outFolder: string): boolean {
  const output = join(outFolder, "report.json");
  return paths.some((path) => filesAt(path, outFolder).files.some((file) => isSameFile(file, output)));
}

function filesAt(path: string, outFolder: string): { files: string[]; earlier?: string } {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return { files: [path] };
  const all = globSync("**/report.json", { cwd: path, absolute: true, ignore: ["**/node_modules/**"] }).toSorted();
  if (resolve(path) === outFolder && all.length === 1) return { files: all };
  // An earlier merge must not stand in for a part that is missing now. A merge never has `part`.
  const earlier = all.find(
    (file) => isSameFile(file, join(outFolder, "report.json")) && attempt(() => !readReport(file).part),
  );
  return { files: all.filter((file) => file !== earlier), earlier };
}
