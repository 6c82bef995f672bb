import { redactRecord } from "../evidence/secrets.ts";
import { defaultHost } from "../hosts/index.ts";
import { applyBaseline } from "../report/baseline.ts";
import { buildReport } from "../report/build.ts";
import { placeInGit } from "../report/commit.ts";
import type { Report, RunReport } from "../report/schema.ts";
import { exitStatus, KitError, UsageError } from "../system/errors.ts";
import { takeBaseline } from "./baseline.ts";
import type { CheckFlags } from "./check-flags.ts";
import { checkInstallation, checkPlugins } from "../check/request.ts";
import { requestsOf } from "./check-requests.ts";
import { beginReport, publish, reportFolder, settingsOfCommand } from "./output.ts";
import { watch } from "./watch.ts";

export async function check(names: string[], flags: CheckFlags): Promise<number> {
  const loaded = await settingsOfCommand(process.cwd());
  const settings = { ...loaded, timeoutSeconds: flags.timeout ?? loaded.timeoutSeconds };
  const folder = reportFolder(flags, settings);
  const baseline = flags.baseline === undefined ? undefined : takeBaseline(flags.baseline, folder);
  const installation =
    flags.openclawConfig === undefined
      ? undefined
      : await defaultHost.readInstallation?.(flags.openclawConfig, settings.secrets);
  const requests = await requestsOf(names, flags, settings, installation);

  const { strict } = flags;
  const conclude = (runs: RunReport[], problems: string[]): Report => {
    const complete = problems.length === 0;
    const report = buildReport(runs, { command: "check", strict, complete, problems, ...placeInGit(settings.root) });
    // A baseline may be older than a secret, or than the rule that finds it.
    const [shown, known] = redactRecord([report, baseline] as const, settings.secrets);
    return known ? applyBaseline(shown, known, { strict }) : shown;
  };
  if (flags.watch && requests[0]) {
    if (requests.length > 1) throw new UsageError("--watch keeps one host running, so name the plugins of one.");
    const plugins = requests[0].plugins.filter(({ isServer }) => !isServer);
    if (plugins.length === 0)
      throw new UsageError("--watch follows the folders of plugins, and the settings find none.");
    return watch({ ...requests[0], plugins }, folder, flags, conclude);
  }

  const runs: RunReport[] = [];
  const problems: string[] = [];
  beginReport(folder, runs);
  for (const request of requests) {
    try {
      runs.push(await (installation ? checkInstallation(request, installation) : checkPlugins(request)));
    } catch (error) {
      if (!(error instanceof KitError)) throw error;
      problems.push(error.message);
      const { name, version } = request.release.facts;
      runs.push({ host: { name, version }, checked: false, plugins: [] });
    }
  }
  const report = conclude(runs, problems);
  const status = publish(report, folder, flags);
  return report.problems?.length ? exitStatus.kit : status;
}
