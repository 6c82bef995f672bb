import { constants } from "node:os";
import { resolve } from "node:path";
import { redactStream } from "../evidence/redacted-stream.ts";
import { Secrets } from "../evidence/secrets.ts";
import { unfinishedReport } from "../report/build.ts";
import type { Report, RunReport } from "../report/schema.ts";
import { renderTerminal, summaryLine } from "../report/terminal.ts";
import { writeReport } from "../report/write.ts";
import { loadSettings, type Settings } from "../settings/load.ts";
import { exitStatus } from "../system/errors.ts";
import { withoutRunnerCommands } from "../system/runner-commands.ts";
import { expandHome } from "../system/paths.ts";

export interface OutputFlags {
  out?: string;
  json?: boolean;
}

/** Loads the settings, and keeps their secrets out of every progress line and error from then on. */
export function settingsOfCommand(root: string, isSuite = false): Promise<Settings> {
  const secrets = new Secrets(root);
  redactStream(process.stderr, secrets);
  return loadSettings(root, secrets, isSuite);
}

export function reportFolder({ out }: OutputFlags, settings: Pick<Settings, "reportFolder">): string {
  return out === undefined ? settings.reportFolder : resolve(expandHome(out));
}

/** Writes the report's files, prints it, and gives the exit status that it stands for. */
export function publish(report: Report, folder: string, { json }: OutputFlags, text = describe(report)): number {
  writeReport(folder, report);
  print(json ? JSON.stringify(report, null, 2) : text);
  return report.ok ? exitStatus.ok : exitStatus.findings;
}

/** Whatever may hold a plugin's text goes to standard output through this. */
export function print(text: string): void {
  console.log(withoutRunnerCommands(text));
}

export function describe(report: Report): string {
  return [renderTerminal(report, { color: wantsColor() }), summaryLine(report)].filter(Boolean).join("\n\n");
}

export function wantsColor(): boolean {
  return process.stdout.isTTY && process.stdout.hasColors() && !process.env.NO_COLOR;
}

/** From now on there is a report however the run ends, and a signal leaves what was found so far. */
export function beginReport(folder: string, runs: RunReport[]): void {
  writeUnfinished(folder, runs);
  exitOnSignal((signal) => writeUnfinished(folder, runs, `The run was interrupted by ${signal}.`));
}

export function writeUnfinished(folder: string, runs: RunReport[], problem?: string): void {
  writeReport(folder, unfinishedReport(runs, problem));
}

export function exitOnSignal(beforeExit: (signal: NodeJS.Signals) => void): void {
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.once(signal, () => {
      beforeExit(signal);
      process.exit(128 + constants.signals[signal]);
    });
  }
}
