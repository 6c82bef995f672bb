// The one step that applies `--strict`. Each format asks here what fails a report.
import type { Form } from "../evidence/forms.ts";
import { isHandlerLabel, jobKinds, turnKinds } from "../evidence/handler.ts";
import { isError } from "../rules/finding.ts";
import { rowsOf } from "./lookup.ts";
import type { FindingReport, Regression, Report, RunReport, ToolReport } from "./schema.ts";

type Policy = Pick<Report, "strict">;

export function isFailure(found: FindingReport, { strict = false }: Policy): boolean {
  return !found.known && (isError(found) || (strict && found.code === "nothing-proven"));
}

/** Why a tool that is not broken has less than a full dispatch, if it has. */
export function shortfallOf({ verdict, standIn, missingForms = [] }: ToolReport): string | undefined {
  if (verdict !== "dispatched") return verdict === "broken" ? undefined : verdict;
  const limits = [
    ...(standIn ? ["only on made-up settings or the stand-in's answers"] : []),
    ...(missingForms.length > 0 ? [`not in ${missingForms.join(", ")}`] : []),
  ];
  return limits.length > 0 ? `dispatched, but ${limits.join(", and ")}` : undefined;
}

/** The same for any row. A hook or a route may well decline, and a handler that no run can cause is excused by a `skip`. */
export function strictShortfallOf(row: ToolReport): string | undefined {
  const isJob = [...jobKinds, ...turnKinds].some((kind) => row.name.startsWith(`${kind} `));
  const isExcused = isHandlerLabel(row.name) && (row.skipped || (row.verdict === "refused" && !isJob));
  return isExcused ? undefined : shortfallOf(row);
}

/** Whether it earns a tick. */
export function hasPassed(tool: ToolReport, { strict }: Policy): boolean {
  return tool.verdict === "dispatched" && !(strict && shortfallOf(tool));
}

/** Whether a shortfall, or a part of a config that was not checked, fails the report. With a baseline, only what got worse does. */
export function failsOnShortfalls({ strict, baseline }: Pick<Report, "strict" | "baseline">): boolean {
  return strict === true && !baseline;
}

/** Whether a tool fails although there is a baseline, since it falls short in a way in which it did not there. */
export function fallsNewlyShort(
  tool: ToolReport,
  was: ToolReport | undefined,
  formsThen: Form[],
  policy: Policy,
): boolean {
  if (!policy.strict) return false;
  if (!was) return !isHandlerLabel(tool.name) && !hasPassed(tool, policy);
  const missedThen = formsThen.filter((form) => was.dispatchedIn?.includes(form) === false);
  const missesMore = tool.missingForms?.some((form) => !missedThen.includes(form));
  return was.verdict === "dispatched" && Boolean(missesMore || (tool.standIn && !was.standIn));
}

/** Whether a run fails a report that has no baseline. */
export function hasFailures(run: RunReport, policy: Policy): boolean {
  const findings = run.plugins.flatMap((plugin) => plugin.findings);
  return findings.some((found) => isFailure(found, policy)) || otherFailures({ ...policy, runs: [] }, run).length > 0;
}

/** What fails a run although it is no finding: a regression, or under `--strict` a row's shortfall. */
export function otherFailures(report: Pick<Report, "strict" | "baseline" | "runs">, run: RunReport): Regression[] {
  const { runs, baseline } = report;
  if (baseline) return baseline.runs[runs.indexOf(run)]?.regressions.filter(({ code }) => !code) ?? [];
  if (!failsOnShortfalls(report)) return [];
  const short = run.plugins.flatMap((plugin) =>
    rowsOf(plugin).flatMap((tool) => {
      const shortfall = strictShortfallOf(tool);
      return shortfall
        ? { plugin: plugin.id, tool: tool.name, message: `is ${shortfall}, which fails under --strict` }
        : [];
    }),
  );
  return [...short, ...uncheckedIn(run)];
}

/** What a run has left unchecked, and an earlier one had not. */
export function uncheckedIn({ unchecked = [] }: RunReport, before?: RunReport): Regression[] {
  return unchecked
    .filter((what) => !before?.unchecked?.includes(what))
    .map((what) => ({ plugin: "the run", message: `fails under --strict. ${what}` }));
}
