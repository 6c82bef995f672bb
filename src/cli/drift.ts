import { writeFileSync } from "node:fs";
import { relative } from "node:path";
import { undeclaredNames } from "../diagnosis/plugin/subject.ts";
import { withTools } from "../hosts/openclaw/plugins/manifest-edit.ts";
import { readPlugin } from "../hosts/openclaw/plugins/source.ts";
import type { Target } from "../hosts/openclaw/plugins/target.ts";
import { buildReport } from "../report/build.ts";
import type { RunReport } from "../report/schema.ts";
import { renderFindings } from "../report/terminal.ts";
import { printable } from "../report/text.ts";
import { loadSettings } from "../settings/load.ts";
import { UsageError } from "../system/errors.ts";
import { say } from "../system/progress.ts";
import { count, quoted } from "../system/values.ts";
import { findHost, findTargets, withChecker } from "../check/request.ts";
import { beginReport, type OutputFlags, publish, reportFolder } from "./output.ts";

export interface DriftFlags extends OutputFlags {
  fix?: boolean;
  standIn: boolean;
  openclaw?: string;
}

export async function drift(names: string[], flags: DriftFlags): Promise<number> {
  const settings = await loadSettings(process.cwd());
  const targets = await findTargets(names, settings);
  const packaged = targets.find(({ tarball }) => tarball);
  if (flags.fix && packaged)
    throw new UsageError(`--fix edits a plugin's folder, but ${packaged.source.shownAs} is a package.`);
  const host = await findHost(flags.openclaw, settings);
  const folder = reportFolder(flags, settings);
  beginReport(folder, []);

  const observe = (current: Target[]): Promise<{ run: RunReport; missing: string[][] }> =>
    withChecker({ settings, host, targets: current, standIn: flags.standIn }, async (checker) => {
      await checker.settleSettings();
      return {
        run: checker.report("ignored"),
        missing: checker.subjects().map(({ plugin }) => undeclaredNames(plugin)),
      };
    });
  let seen = await observe(targets);
  if (flags.fix && seen.missing.flat().length > 0) {
    targets.forEach((target, index) => declare(target, seen.missing[index] ?? []));
    // A registration that the host dropped may have hidden more, so the result is observed and not assumed.
    seen = await observe(targets.map(({ source }) => ({ source: readPlugin(source.folder) })));
  }

  const { run } = seen;
  const report = buildReport([run], { command: "drift" });
  const findings = run.plugins.flatMap((plugin) => plugin.findings);
  const tools = run.plugins.flatMap((plugin) => plugin.tools);
  const unseen = tools.filter(({ awaitsSettings }) => awaitsSettings).length;
  const verdict = findings.length === 0 ? "No drift" : count(findings.length, "finding");
  const summary = `${verdict} in ${count(tools.length, "tool")} on ${host.facts.label}${unseen > 0 ? `, but ${unseen} would register only with more settings` : ""}. No tool was called.`;
  return publish(report, folder, flags, [renderFindings(report), summary].filter(Boolean).join("\n\n"));
}

function declare({ source: { manifest } }: Target, names: string[]): void {
  if (!manifest || names.length === 0) return;
  writeFileSync(manifest.file, withTools(manifest.text, names));
  say(printable(`Added ${quoted(names)} to ${relative(".", manifest.file)}`));
}
