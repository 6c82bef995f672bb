import { statSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { globSync } from "tinyglobby";
import { currentCommit } from "../report/commit.ts";
import { mergeReports } from "../report/merge.ts";
import type { NamedReport } from "../report/merge/parts.ts";
import { isSameFile, readReport } from "../report/read.ts";
import { printable } from "../report/text.ts";
import { UsageError } from "../system/errors.ts";
import { say } from "../system/progress.ts";
import { unique } from "../system/values.ts";
import { type OutputFlags, publish, reportFolder } from "./output.ts";

export type CoverageFlags = OutputFlags;

export async function coverage(paths: string[], flags: CoverageFlags): Promise<number> {
  const folder = reportFolder(flags, { reportFolder: resolve("dispatch-report") });
  const parts = paths.flatMap((path) =>
    statSync(path, { throwIfNoEntry: false })?.isDirectory() ? reportsIn(path, folder) : named(path),
  );
  const stale = staleness(parts);
  // By hand, reports are also fetched from other commits just to be read.
  const inCi = !["", "0", "false"].includes(process.env.CI ?? "");
  if (!inCi) for (const line of stale) say(printable(line));
  return publish(mergeReports(parts, inCi ? stale : []), folder, flags);
}

function named(file: string): NamedReport {
  return { name: relative(".", file), report: readReport(file) };
}

function reportsIn(path: string, outFolder: string): NamedReport[] {
  const found = globSync("**/report.json", { cwd: path, absolute: true, ignore: ["**/node_modules/**"] });
  const all = found.toSorted().map(named);
  if (resolve(path) === outFolder && all.length === 1) return all;
  // An earlier merge must not stand in for a part that is missing now. A merge never has `part`.
  const earlier = all.find(({ name, report }) => !report.part && isSameFile(name, join(outFolder, "report.json")));
  if (earlier) say(printable(`${earlier.name} is taken for an earlier merge, and replaced.`));
  const parts = all.filter((part) => part !== earlier);
  if (parts.length === 0) throw new UsageError(`There is no report.json to merge in ${resolve(path)}.`);
  return parts;
}

/** Reports that agree with each other may still all be left over from another commit. */
function staleness(parts: NamedReport[]): string[] {
  const checkedOut = currentCommit(".");
  const commits = unique(parts.flatMap(({ report }) => report.commit ?? []));
  if (checkedOut === undefined || commits.length === 0 || commits.includes(checkedOut)) return [];
  return [`The reports come from ${commits.toSorted().join(" and ")}, but the commit ${checkedOut} is checked out.`];
}
