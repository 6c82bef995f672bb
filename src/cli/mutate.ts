import { dirname, join } from "node:path";
import { runBuild } from "../engine/build.ts";
import { redactRecord } from "../evidence/secrets.ts";
import { defaultHost } from "../hosts/index.ts";
import { runMutants } from "../mutation/run.ts";
import { findConfig, readSuite } from "../mutation/playwright.ts";
import { mutationReport, type MutationReport, statusOf } from "../mutation/report.ts";
import { renderMutation } from "../mutation/terminal.ts";
import { planSuite, startSuites } from "../playwright/start.ts";
import type { Settings } from "../settings/load.ts";
import { UsageError } from "../system/errors.ts";
import { writeJson } from "../system/files.ts";
import { ownNewFolder } from "../system/ownership.ts";
import { type OutputFlags, print, reportFolder, settingsOfCommand, wantsColor } from "./output.ts";

export interface MutateFlags extends OutputFlags {
  config?: string;
  tool?: string[];
}

export async function mutate(flags: MutateFlags): Promise<number> {
  const configFile = findConfig(flags.config);
  const settings = await settingsOfCommand(dirname(configFile), true);
  const file = join(reportFolder(flags, settings), "mutation.json");
  // From now on there is a report, however the run ends.
  writeJson(file, mutationReport([], { complete: false, problem: "The run did not finish." }));

  const report = redactRecord(await onOneStack(configFile, settings, flags.tool), settings.secrets);
  writeJson(file, report);
  print(flags.json ? JSON.stringify(report, null, 2) : renderMutation(report, wantsColor()));
  return statusOf(report);
}

async function onOneStack(configFile: string, settings: Settings, only: string[] | undefined): Promise<MutationReport> {
  const scratch = ownNewFolder();
  try {
    const project = { configFile, scratch: scratch.path };
    // The control tool proves each boot and change, and a gateway that drops later can void a trial but never make a catch.
    const stability = { ...settings.stability, windowSeconds: 0 };
    await runBuild(settings);
    const plan = planSuite({ ...settings, stability }, await readSuite(project));
    const [suite] = await startSuites({ ...plan, hosts: plan.hosts.filter(({ host }) => host === defaultHost) });
    if (!suite) throw new UsageError(`mutate is for plugins of ${defaultHost.kind.label}, and the settings find none.`);
    try {
      return await runMutants(project, suite, only);
    } finally {
      await suite.stack.stop();
    }
  } finally {
    scratch.discard();
  }
}
