import { unique } from "../system/values.ts";
import { buildReport } from "./build.ts";
import { groupBy } from "../system/group-by.ts";
import { gapsIn, hiddenFailuresIn, mismatchesIn, type NamedReport, releasesOf, suiteOf } from "./merge/parts.ts";
import { mergeRun } from "./merge/run.ts";
import type { Report } from "./schema.ts";

/** Joins the reports of `--project` and `--shard` runs, and whole ones, and judges coverage over all of them. */
export function mergeReports(given: NamedReport[], ownProblems: string[] = []): Report {
  const parts = inFixedOrder(given);
  const reports = parts.map(({ report }) => report);
  const suite = suiteOf(reports);
  const sources = reports.flatMap((report) => report.runs.map((run) => ({ report, run })));
  // Jobs that ran on different releases by mistake must not read as an upgrade that loses tools.
  const sameReleases = (host: string): boolean =>
    unique(reports.flatMap((report) => releasesOf(report, host) ?? [])).length === 1;
  const runs = groupBy(sources, ({ run }) => [run.host.name, sameReleases(run.host.name) && run.host.version]).map(
    (group) => mergeRun(group, suite),
  );

  const gaps = gapsIn(parts, suite, runs);
  const problems = unique([
    ...gaps,
    ...mismatchesIn(parts, suite),
    ...reports.flatMap((each) => each.problems ?? []),
    ...parts.flatMap(hiddenFailuresIn),
    ...ownProblems,
  ]);
  const commits = unique(reports.flatMap(({ commit }) => commit ?? []));
  const projects = unique(reports.flatMap(({ project }) => project ?? []));
  return buildReport(runs, {
    complete: gaps.length === 0,
    problems,
    commit: commits.length === 1 ? commits[0] : undefined,
    project: projects.length === 1 ? projects[0] : undefined,
    strict: reports.some(({ strict }) => strict),
  });
}

/** Each report once, so that the outcome does not depend on how the files were listed. */
function inFixedOrder(parts: NamedReport[]): NamedReport[] {
  const byContent = new Map(parts.map((part) => [`${JSON.stringify(part.report)}\0${part.name}`, part]));
  const sorted = [...byContent].toSorted(([a], [b]) => (a < b ? -1 : 1)).map(([, part]) => part);
  return groupBy(sorted, ({ report }) => report).map(([first]) => first);
}
