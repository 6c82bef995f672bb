import { relative } from "node:path";
import type { Plugin } from "../hosts/plugin.ts";
import { defaultHost as host } from "../hosts/index.ts";
import { undeclaredNames } from "../evidence/subject.ts";
import { buildReport } from "../report/build.ts";
import { placeInGit } from "../report/commit.ts";
import type { RunReport } from "../report/schema.ts";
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

  const observe = (current: Plugin[]): Promise<{ run: RunReport; missing: string[][] }> =>
    withChecker({ settings, host, release, plugins: current, standIn: flags.standIn }, async (checker) => {
      await checker.onBestSettings();
      return {
        run: checker.report("ignored"),
        missing: checker.subjects().map(({ plugin }) => undeclaredNames(plugin)),
      };
    });
  let seen = await observe(plugins);
  if (flags.fix && seen.missing.flat().length > 0) {
    plugins.forEach((plugin, index) => declare(plugin, seen.missing[index] ?? []));
    // A registration that the host dropped may have hidden more, so the result is observed and not assumed.
    seen = await observe(plugins.map((plugin) => host.kind.read(plugin.folder)));
  }

  const { run } = seen;
  const report = buildReport([run], { command: "drift", project: placeInGit(settings.root).project });
  const findings = run.plugins.flatMap((plugin) => plugin.findings);
  const tools = run.plugins.flatMap((plugin) => plugin.tools);
  const unseen = tools.filter(({ awaitsSettings }) => awaitsSettings).length;
  const verdict = findings.length === 0 ? "No drift" : count(findings.length, "finding");
  const summary = `${verdict} in ${count(tools.length, "tool")} on ${release.facts.label}${unseen > 0 ? `, but ${unseen} would register only with more settings` : ""}. No tool was called.`;
  return publish(report, folder, flags, [renderFindings(report), summary].filter(Boolean).join("\n\n"));
}

function declare(plugin: Plugin, names: string[]): void {
  const file = names.length > 0 ? host.kind.declareTools?.(plugin, names) : undefined;
  if (file) say(printable(`Added ${quoted(names)} to ${relative(".", file)}`));
}
