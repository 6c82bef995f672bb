import type { Release } from "../hosts/host.ts";
import { defaultHost as host } from "../hosts/index.ts";
import { applyBaseline } from "../report/baseline.ts";
import { buildReport } from "../report/build.ts";
import { currentCommit } from "../report/commit.ts";
import type { Report, RunReport } from "../report/schema.ts";
import { loadSettings } from "../settings/load.ts";
import { exitStatus, KitError } from "../system/errors.ts";
import { takeBaseline } from "./baseline.ts";
import type { CheckFlags } from "./check-flags.ts";
import { checkInstallation, checkPlugins, findPlugins } from "../check/request.ts";
import { beginReport, publish, reportFolder } from "./output.ts";
import { watch } from "./watch.ts";

export async function check(names: string[], flags: CheckFlags): Promise<number> {
  const loaded = await loadSettings(process.cwd());
  const settings = { ...loaded, timeoutSeconds: flags.timeout ?? loaded.timeoutSeconds };
  const forms = flags.forms ?? settings.environment.DISPATCH_PROBE_FORMS;
  const folder = reportFolder(flags, settings);
  const baseline = flags.baseline === undefined ? undefined : takeBaseline(flags.baseline, folder);
  const installation =
    flags.openclawConfig === undefined ? undefined : await host.readInstallation?.(flags.openclawConfig);
  const plugins = installation?.plugins ?? (await findPlugins(host, names, settings));
  const releases: Release[] = [];
  for (const wanted of flags.openclaw ?? [undefined]) releases.push(await host.install(wanted, settings.environment));
  for (const release of releases) release.forms(forms);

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
  if (flags.watch && releases[0])
    return watch({ settings, host, release: releases[0], plugins, forms, standIn, strict }, folder, flags, conclude);

  const runs: RunReport[] = [];
  const problems: string[] = [];
  beginReport(folder, runs);
  for (const release of releases) {
    try {
      const request = { settings, host, release, plugins, forms, standIn, strict };
      runs.push(await (installation ? checkInstallation(request, installation) : checkPlugins(request)));
    } catch (error) {
      if (!(error instanceof KitError)) throw error;
      problems.push(error.message);
      runs.push({ host: { name: release.facts.name, version: release.facts.version }, checked: false, plugins: [] });
    }
  }
  const report = conclude(runs, problems);
  const status = publish(report, folder, flags);
  return report.problems?.length ? exitStatus.kit : status;
}
