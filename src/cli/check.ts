import { z } from "zod";
import { formsOf } from "../openclaw/forms.ts";
import type { InstalledHost } from "../openclaw/install/host.ts";
import { type Installation, readInstallation } from "../openclaw/operator/installation.ts";
import { applyBaseline } from "../report/baseline.ts";
import { buildReport } from "../report/build.ts";
import { currentCommit } from "../report/commit.ts";
import type { Report, RunReport } from "../report/schema.ts";
import { loadSettings } from "../settings/load.ts";
import { formsSchema, secondsText } from "../settings/schema.ts";
import { validate } from "../settings/validate.ts";
import { exitStatus, KitError, UsageError } from "../system/errors.ts";
import { takeBaseline } from "./baseline.ts";
import { checkInstallation, checkPlugins, findHost, findTargets } from "./examination.ts";
import { beginReport, type OutputFlags, publish, reportFolder } from "./output.ts";
import { assertWatchable, watch } from "./watch.ts";

export interface CheckFlags extends OutputFlags {
  openclaw?: string[];
  openclawConfig?: string;
  forms?: string;
  baseline?: string;
  timeout?: string;
  strict?: boolean;
  watch?: boolean;
}

const flagValues = z.object({ "--forms": formsSchema.optional(), "--timeout": secondsText.optional() });

export async function check(names: string[], flags: CheckFlags): Promise<number> {
  const values = validate(flagValues, { "--forms": flags.forms, "--timeout": flags.timeout }, "the command line");
  if (flags.watch) assertWatchable(names, flags);
  const loaded = await loadSettings(process.cwd());
  const settings = { ...loaded, timeoutSeconds: values["--timeout"] ?? loaded.timeoutSeconds };
  const forms = values["--forms"] ?? settings.environment.DISPATCH_PROBE_FORMS;
  const folder = reportFolder(flags, settings);
  const baseline = flags.baseline === undefined ? undefined : takeBaseline(flags.baseline, folder);
  const installation = flags.openclawConfig === undefined ? undefined : installationAt(flags.openclawConfig, names);
  const targets = installation?.plugins.map((source) => ({ source })) ?? (await findTargets(names, settings));
  const hosts: InstalledHost[] = [];
  for (const release of flags.openclaw ?? [undefined]) hosts.push(await findHost(release, settings));
  for (const { facts } of hosts) formsOf(facts.version, forms);

  const { strict } = flags;
  const conclude = (runs: RunReport[], problems: string[]): Report => {
    const failed = problems.length > 0;
    const report = buildReport(runs, {
      strict,
      complete: !failed,
      problems: failed ? problems : undefined,
      commit: currentCommit(settings.root),
    });
    return baseline ? applyBaseline(report, baseline, { strict }) : report;
  };
  if (flags.watch && hosts[0]) return watch({ settings, host: hosts[0], targets, forms }, folder, flags, conclude);

  const runs: RunReport[] = [];
  const problems: string[] = [];
  beginReport(folder, runs);
  for (const host of hosts) {
    try {
      const examination = { settings, host, targets, forms };
      runs.push(await (installation ? checkInstallation(examination, installation) : checkPlugins(examination)));
    } catch (error) {
      if (!(error instanceof KitError)) throw error;
      problems.push(error.message);
      runs.push({ host: { name: host.facts.name, version: host.facts.version }, checked: false, plugins: [] });
    }
  }
  const status = publish(conclude(runs, problems), folder, flags);
  return problems.length > 0 ? exitStatus.kit : status;
}

function installationAt(file: string, names: string[]): Installation {
  if (names.length > 0)
    throw new UsageError(
      `--openclaw-config checks the plugins of that installation, so leave out ${names.join(", ")}.`,
    );
  return readInstallation(file, process.env);
}
