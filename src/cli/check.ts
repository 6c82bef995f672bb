import { formsOf } from "../hosts/openclaw/forms.ts";
import type { InstalledRelease } from "../hosts/openclaw/install/release.ts";
import { readInstallation } from "../hosts/openclaw/operator/installation.ts";
import { applyBaseline } from "../report/baseline.ts";
import { buildReport } from "../report/build.ts";
import { currentCommit } from "../report/commit.ts";
import type { Report, RunReport } from "../report/schema.ts";
import { loadSettings } from "../settings/load.ts";
import { exitStatus, KitError } from "../system/errors.ts";
import { takeBaseline } from "./baseline.ts";
import type { CheckFlags } from "./check-flags.ts";
import { checkInstallation, checkPlugins, findHost, findTargets } from "../check/request.ts";
import { beginReport, publish, reportFolder } from "./output.ts";
import { watch } from "./watch.ts";

export async function check(names: string[], flags: CheckFlags): Promise<number> {
  const loaded = await loadSettings(process.cwd());
  const settings = { ...loaded, timeoutSeconds: flags.timeout ?? loaded.timeoutSeconds };
  const forms = flags.forms ?? settings.environment.DISPATCH_PROBE_FORMS;
  const folder = reportFolder(flags, settings);
  const baseline = flags.baseline === undefined ? undefined : takeBaseline(flags.baseline, folder);
  const installation =
    flags.openclawConfig === undefined ? undefined : readInstallation(flags.openclawConfig, process.env);
  const targets = installation?.plugins.map((source) => ({ source })) ?? (await findTargets(names, settings));
  const hosts: InstalledRelease[] = [];
  for (const release of flags.openclaw ?? [undefined]) hosts.push(await findHost(release, settings));
  for (const { facts } of hosts) formsOf(facts.version, forms);

  const { strict, standIn } = flags;
  const conclude = (runs: RunReport[], problems: string[]): Report => {
    const failed = problems.length > 0;
    const report = buildReport(runs, {
      command: "check",
      strict,
      complete: !failed,
      problems: failed ? problems : undefined,
      commit: currentCommit(settings.root),
    });
    return baseline ? applyBaseline(report, baseline, { strict }) : report;
  };
  if (flags.watch && hosts[0])
    return watch({ settings, host: hosts[0], targets, forms, standIn, strict }, folder, flags, conclude);

  const runs: RunReport[] = [];
  const problems: string[] = [];
  beginReport(folder, runs);
  for (const host of hosts) {
    try {
      const request = { settings, host, targets, forms, standIn, strict };
      runs.push(await (installation ? checkInstallation(request, installation) : checkPlugins(request)));
    } catch (error) {
      if (!(error instanceof KitError)) throw error;
      problems.push(error.message);
      runs.push({ host: { name: host.facts.name, version: host.facts.version }, checked: false, plugins: [] });
    }
  }
  const report = conclude(runs, problems);
  const status = publish(report, folder, flags);
  return report.problems?.length ? exitStatus.kit : status;
}
