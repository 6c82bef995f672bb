import { relative } from "node:path";
import type { Plugin } from "../hosts/plugin.ts";
import { defaultHost as host } from "../hosts/index.ts";
import { undeclaredNames } from "../evidence/subject.ts";
import { buildReport } from "../report/build.ts";
import { placeInGit } from "../report/commit.ts";
import { renderFindings } from "../report/terminal.ts";
import { printable } from "../report/text.ts";
import { UsageError } from "../system/errors.ts";
import { say } from "../system/progress.ts";
import { count, quoted } from "../system/values.ts";
import { findPlugins } from "../check/find-plugins.ts";
import { withChecker } from "../check/request.ts";
import { beginReport, type OutputFlags, publish, reportFolder, settingsOfCommand } from "./output.ts";

export interface DriftFlags extends OutputFlags {
  fix?: boolean;
  standIn: boolean;
  openclaw?: string;
}

export async function drift(names: string[], flags: DriftFlags): Promise<number> {
  const settings = await settingsOfCommand(process.cwd());
  const plugins = (await findPlugins(names, settings, { host, chosenBy: "drift" })).flatMap((each) =>
    each.plugins.filter(({ isServer }) => !isServer),
  );
  const packaged = plugins.find(({ tarball }) => tarball);
  if (flags.fix && packaged)
    throw new UsageError(`--fix edits a plugin's folder, but ${packaged.shownAs} is a package.`);
  const release = await host.open(flags.openclaw, settings.environment);
  const folder = reportFolder(flags, settings);
  beginReport(folder, []);

  const run = await withChecker({ settings, host, release, plugins, standIn: flags.standIn }, async (checker) => {
    await checker.onBestSettings();
    const missing = checker.subjects().map(({ plugin }) => undeclaredNames(plugin));
    if (flags.fix && missing.flat().length > 0) {
      plugins.forEach((plugin, index) => declare(plugin, missing[index] ?? []));
      // A registration that the host dropped may have hidden more, so the result is observed and not assumed.
      const fixed = plugins.map((plugin) => host.kind.read(plugin.folder));
      checker.replan(
        fixed,
        fixed.map(({ id }) => id),
      );
      await checker.loadPending();
      await checker.onBestSettings();
    }
    return checker.report("ignored");
  });

  const report = buildReport([run], { command: "drift", project: placeInGit(settings.root).project });
  const findings = run.plugins.flatMap((plugin) => plugin.findings);
  const tools = run.plugins.flatMap((plugin) => plugin.tools);
  const unseen = tools.filter(({ awaitsSettings }) => awaitsSettings).length;
  const verdict = findings.length === 0 ? "No drift" : count(findings.length, "finding");
  const summary = `${verdict} in ${count(tools.length, "tool")} on ${release.facts.label}${unseen > 0 ? `, but ${unseen} would register only with more settings` : ""}. No tool was called.`;
  return publish(report, folder, flags, [renderFindings(report), summary].filter(Boolean).join("\n\n"));
}

/** The manifest is read again, since it may have been saved while the host started. */
function declare({ folder }: Plugin, missing: string[]): void {
  const plugin = host.kind.read(folder);
  const names = missing.filter((name) => !plugin.declaredTools?.includes(name));
  const file = names.length > 0 ? host.kind.declareTools?.(plugin, names) : undefined;
  if (file) say(printable(`Added ${quoted(names)} to ${relative(".", file)}`));
}
