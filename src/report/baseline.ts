import { isError, type Verdict } from "../rules/finding.ts";
import type { Change } from "../rules/table/change.ts";
import { count } from "../system/values.ts";
import { fallsNewlyShort, isFailure, shortfallOf, uncheckedIn } from "./failures.ts";
import { breaksBetween, errorsBehind, findingsOf, pluginIn, rowOf, rowsOf, toolIn, wasChecked } from "./lookup.ts";
import type { FindingReport, PluginReport, Regression, Report, RunReport, ToolReport } from "./schema.ts";
import { withChanges } from "./snapshot/compare.ts";

const BEST_TO_WORST: Verdict[] = ["dispatched", "refused", "unprobed", "broken"];

/**
 * The report with its known findings marked, and `ok` false only for what got worse than in the baseline. `strict` also
 * fails on a tool that newly falls short of a full dispatch, and on a plugin about which nothing is proven any more.
 */
export function applyBaseline(report: Report, baseline: Report, { strict = false }: { strict?: boolean } = {}): Report {
  const compared = report.runs.map((run) => {
    const earlier = baseline.runs.filter(
      (each) => wasChecked(run) && wasChecked(each) && each.host.name === run.host.name,
    );
    const before = earlier.find(({ host }) => host.version === run.host.version) ?? earlier.at(-1);
    const plugins = run.plugins
      .map((plugin) => withBreaks(plugin, run, before))
      .map((plugin) => ({
        ...plugin,
        findings: plugin.findings.map((found) => marked(found, plugin.id, run, before)),
      }));
    const regressions = [
      ...plugins.flatMap((plugin) => newFindings(plugin, strict)),
      ...plugins.flatMap((plugin) => worseVerdicts(plugin, before, strict)),
      ...(before?.plugins.flatMap((plugin) => vanished(plugin, pluginIn(run, plugin.id))) ?? []),
      ...(strict ? uncheckedIn(run, before) : []),
    ];
    return { run: { ...run, plugins }, comparison: { against: before?.host.version, regressions } };
  });
  const comparisons = compared.map(({ comparison }) => comparison);
  return {
    ...report,
    ok: !report.problems?.length && comparisons.every(({ regressions }) => regressions.length === 0),
    strict: strict || undefined,
    baseline: { commit: baseline.commit, runs: comparisons },
    runs: compared.map(({ run }) => run),
  };
}

function withBreaks(plugin: PluginReport, run: RunReport, before: RunReport | undefined): PluginReport {
  const changes = plugin.tools.flatMap((tool): Change[] => {
    const lines = breaksBetween(toolIn(pluginIn(before, plugin.id), tool.name), tool, [before, run]);
    const isTold = findingsOf(plugin, tool.name).some((found) => found.code === "tool-changed" && isError(found));
    return lines.length > 0 && !isTold
      ? [{ tool: tool.name, what: "breaks", lines: lines.map((line) => `- ${line}`) }]
      : [];
  });
  return withChanges(plugin, changes);
}

/** The finding, with whether the baseline has it too. */
function marked(found: FindingReport, id: string, run: RunReport, before: RunReport | undefined): FindingReport {
  const earlier = findingsOf(pluginIn(before, id), rowOf(found)).filter(
    (other) =>
      other.code === found.code &&
      // In 0.1.0 that was always a warning. If a tool ran then, its verdict is the regression.
      (isError(other) || !isError(found) || found.code === "nothing-proven") &&
      String(other.changes) === String(found.changes),
  );
  // A form that the baseline did not run says nothing either way.
  const cleanForms = before?.forms?.filter((form) => !earlier.some(({ forms }) => forms?.includes(form) ?? true));
  const isKnown = earlier.length > 0 && !(found.forms ?? run.forms)?.some((form) => cleanForms?.includes(form));
  return { ...found, known: isKnown || undefined };
}

function newFindings({ id, findings }: PluginReport, strict: boolean): Regression[] {
  return findings
    .filter((found) => isFailure(found, { strict }))
    .map((found) => ({ plugin: id, tool: rowOf(found), code: found.code, message: `${found.code} is new` }));
}

function worseVerdicts(plugin: PluginReport, before: RunReport | undefined, strict: boolean): Regression[] {
  return rowsOf(plugin).flatMap((tool) => {
    const { name, verdict } = tool;
    // Its new finding is the regression already.
    if (verdict === "broken" && errorsBehind(plugin, name).some(({ known }) => !known)) return [];
    const was = toolIn(pluginIn(before, plugin.id), name);
    const now = shortfallOf(tool) ?? verdict;
    const isLower = was && BEST_TO_WORST.indexOf(verdict) > BEST_TO_WORST.indexOf(was.verdict);
    const worse = isLower || fallsNewlyShort(tool, was, before?.forms ?? [], { strict });
    const message = was ? `was ${was.verdict}, and is now ${now}` : `is new, and ${now}`;
    return worse ? { plugin: plugin.id, tool: name, message } : [];
  });
}

function vanished(before: PluginReport, plugin: PluginReport | undefined): Regression[] {
  if (!plugin) return [{ plugin: before.id, message: `has vanished, with ${count(before.tools.length, "tool")}` }];
  // Removing or renaming what never worked is the fix for these findings, and loses nothing.
  const existed = ({ name, verdict }: ToolReport): boolean =>
    verdict === "dispatched" ||
    !findingsOf(before, name).some(({ code }) => code === "unregistered-tool" || code === "handler-dropped");
  return rowsOf(before)
    .filter((row) => !toolIn(plugin, row.name) && existed(row))
    .map(({ name, verdict }) => ({ plugin: before.id, tool: name, message: `was ${verdict}, and has vanished` }));
}
