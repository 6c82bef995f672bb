import { isError } from "../rules/finding.ts";
import type { FindingReport, Regression, Report, RunReport, ToolReport } from "./schema.ts";

export function isFailure(found: FindingReport, strict = false): boolean {
  return !found.known && (isError(found) || (strict && found.code === "nothing-proven"));
}

/** Why a tool that is not broken does not satisfy `--strict`, if it does not. */
export function shortfallOf({ verdict, standIn, missingForms = [] }: ToolReport): string | undefined {
  if (verdict !== "dispatched") return verdict === "broken" ? undefined : verdict;
  const limits = [
    ...(standIn ? ["only on made-up settings or the stand-in's answers"] : []),
    ...(missingForms.length > 0 ? [`not in ${missingForms.join(", ")}`] : []),
  ];
  return limits.length > 0 ? `dispatched, but ${limits.join(", and ")}` : undefined;
}

/** What fails a run although it is no finding: a regression, or under `--strict` a tool's shortfall. */
export function otherFailures({ runs, baseline, strict }: Report, run: RunReport): Regression[] {
  if (baseline) return baseline.runs[runs.indexOf(run)]?.regressions.filter(({ code }) => !code) ?? [];
  if (!strict) return [];
  const unchecked = (run.unchecked ?? []).map((what) => ({
    plugin: "the config",
    message: `fails under --strict. ${what}`,
  }));
  const short = run.plugins.flatMap(({ id, tools }) =>
    tools.flatMap((tool) => {
      const shortfall = shortfallOf(tool);
      return shortfall ? { plugin: id, tool: tool.name, message: `is ${shortfall}, which fails under --strict` } : [];
    }),
  );
  return [...short, ...unchecked];
}
