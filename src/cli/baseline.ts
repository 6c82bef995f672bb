import { copyFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { wasChecked } from "../report/lookup.ts";
import { isSameFile, readReport } from "../report/read.ts";
import type { PluginReport, Report } from "../report/schema.ts";
import { isError } from "../rules/finding.ts";
import { UsageError } from "../system/errors.ts";
import { say } from "../system/progress.ts";

/** As reports with no `command` have it. It is part of their format, and does not follow the kit's wording. */
const NOT_CALLED = "It was not called in this run.";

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
  if (isReplaced && !(given.complete && given.ok) && existsSync(kept)) {
    say(`The last run did not pass, so the baseline stays ${kept}. Delete that file to accept what the run found.`);
    return readReport(kept);
  }
  if (!given.complete && !given.runs.some(wasChecked))
    throw new UsageError(`${file} is the report of a run that did not finish, so it cannot be a baseline.`);
  if (isReplaced) copyFileSync(file, kept);
  return given;
}

/** An early report does not name its command. One of `drift` has no call, and a tool that nothing kept from being called. */
function isFromDrift({ command, complete, part, commit, runs }: Report): boolean {
  if (command !== undefined) return command === "drift";
  const plugins = runs.flatMap((run) => run.plugins);
  const hasNoCall = plugins.every(({ tools }) => tools.every(({ calls }) => calls?.length === 0));
  return complete && !part && !commit && !runs.some(({ agents }) => agents) && hasNoCall && plugins.some(wasLeftAlone);
}

/** Where `check` can call none of a sound plugin's tools, it warns that nothing was proven. */
function wasLeftAlone({ tools, findings }: PluginReport): boolean {
  const isExplained = findings.some((found) => isError(found) || found.code === "nothing-proven");
  return tools.some(
    ({ verdict, skipped, note }) => verdict === "unprobed" && !skipped && (!isExplained || note === NOT_CALLED),
  );
}
