import { copyFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { wasChecked } from "../report/lookup.ts";
import { isFromDrift } from "../report/origin.ts";
import { isSameFile, readReport } from "../report/read.ts";
import type { Report } from "../report/schema.ts";
import { UsageError } from "../system/errors.ts";

/**
 * Reads the baseline. If it is the very report that this run replaces, a copy is kept beside it and stays the baseline
 * until a run passes; a regression would otherwise count as known the second time.
 */
export function takeBaseline(file: string, reportFolder: string): Report {
  const given = readReport(file);
  if (isFromDrift(given))
    throw new UsageError(
      `--baseline needs a report of check or of a suite, but ${file} is one of drift, which calls no tool. A tool that stopped working would be no worse than in it.`,
    );
  const isReplaced = isSameFile(file, join(reportFolder, "report.json"));
  const kept = join(reportFolder, "baseline.json");
  const fellShort = !given.complete || (!given.ok && given.baseline !== undefined);
  if (isReplaced && fellShort && existsSync(kept)) return readReport(kept);
  if (!given.complete && !given.runs.some(wasChecked))
    throw new UsageError(`${file} is the report of a run that did not finish, so it cannot be a baseline.`);
  if (isReplaced) copyFileSync(file, kept);
  return given;
}
