import { existsSync, realpathSync } from "node:fs";
import { relative } from "node:path";
import { clashAmong, Watcher } from "../check/watch/watcher.ts";
import { WatchedFiles } from "../check/watch/watched-files.ts";
import type { Report, RunReport } from "../report/schema.ts";
import { listed, printable } from "../report/text.ts";
import { writeReport } from "../report/write.ts";
import type { Settings } from "../settings/load.ts";
import { exitStatus, KitError, UsageError } from "../system/errors.ts";
import { say } from "../system/progress.ts";
import type { CheckRequest } from "../check/request.ts";
import { describe, exitOnSignal, type OutputFlags, print, writeUnfinished } from "./output.ts";
import { serveCalls } from "./watch-socket.ts";

/** `isWarm`: the plugins have been called before, and may have kept something. */
export type Conclude = (runs: RunReport[], problems: string[], isWarm?: boolean) => Report;

const FILES_NAMED = 3;

/** Checks the plugins, and again after each change to their files, until a signal ends it. */
export async function watch(
  request: CheckRequest,
  folder: string,
  { json }: OutputFlags,
  conclude: Conclude,
): Promise<never> {
  const { host, settings, plugins } = request;
  const clash = clashAmong(plugins);
  if (clash) throw new UsageError(clash);
  if (existsSync(folder) && plugins.some((plugin) => plugin.folder === realpathSync(folder)))
    throw new UsageError(
      `--watch would take each report in ${folder} for a change, so give --out a folder of its own.`,
    );
  writeUnfinished(folder, []);
  const files = new WatchedFiles(host, plugins, settings.root, realpathSync(folder));
  const watcher = new Watcher(request);

  let isCurrent = false;
  exitOnSignal((signal) => {
    if (!isCurrent || files.changes().length > 0) writeUnfinished(folder, [], `The run was interrupted by ${signal}.`);
  });
  // Nobody reads on, as after `| head`.
  process.stdout.once("error", () => process.exit(exitStatus.kit));

  // A call waits for the round that is under way, so that it never meets old code. A failed build leaves such code.
  let hasProblems = false;
  const waiting: (() => Promise<void>)[] = [];
  await serveCalls(
    (order) =>
      new Promise((resolve) =>
        waiting.push(async () => resolve(hasProblems ? undefined : await watcher.call(order).catch(() => undefined))),
      ),
  );
  const isDue = (): boolean => !isCurrent || watcher.hasCrashed();

  try {
    for (let isWarm = false; ; isWarm = true) {
      const outcome = await round(watcher, files, isWarm ? settings : undefined);
      const report = outcome && conclude(outcome.runs, [...outcome.problems, ...settingsProblems(files)], isWarm);
      // Nothing is awaited between this look at the files and the verdict.
      if (report && files.changes().length === 0) {
        writeReport(folder, report);
        [isCurrent, hasProblems] = [true, Boolean(report.problems?.length)];
        print(json ? JSON.stringify(report) : describe(report));
        say("Watching for changes. Ctrl-C ends it.");
        watcher.prepare();
      }
      let changed: string[];
      while ((changed = await files.nextChanges(() => isDue() || waiting.length > 0)).length === 0 && !isDue())
        await waiting.shift()?.();
      const news = changed.length > 0 ? `${nameFiles(changed)} changed.` : "The last verdict no longer holds.";
      isCurrent = false;
      writeUnfinished(folder, [], `${news} The new check has not finished.`);
      say(`\n${printable(news)}`);
      await files.settle();
    }
  } finally {
    await watcher.stop();
  }
}

/** Gives nothing if a save has overtaken it. */
async function round(
  watcher: Watcher,
  files: WatchedFiles,
  toBuild: Settings | undefined,
): Promise<{ runs: RunReport[]; problems: string[] } | undefined> {
  const isOvertaken = (): boolean => files.changes().length > 0;
  try {
    // What a build that fails has written is no new change.
    if (toBuild) await files.build(toBuild).finally(() => files.read());
    const run = await watcher.check(files.read(), isOvertaken);
    return run && { runs: [run], problems: [] };
  } catch (error) {
    // Files that come and go while they are copied can fail a round in any way.
    if (isOvertaken()) return undefined;
    if (error instanceof KitError) return { runs: [], problems: [error.message] };
    throw error;
  }
}

function settingsProblems(files: WatchedFiles): string[] {
  const changed = files.changedSettings();
  return changed.length > 0 ? [`${nameFiles(changed)} changed. Start the command again to use the new settings.`] : [];
}

function nameFiles(files: string[]): string {
  const names = files.map((file) => relative(".", file));
  return listed(names, FILES_NAMED);
}
