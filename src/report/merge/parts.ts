import { quoted, unique } from "../../system/values.ts";
import { buildReport } from "../build.ts";
import { otherFailures } from "../failures.ts";
import { groupBy } from "../../system/group-by.ts";
import { pluginIn } from "../lookup.ts";
import type { Part, Report, RunReport } from "../schema.ts";

export interface NamedReport {
  /** What messages call the report, such as its path. */
  name: string;
  report: Report;
}

export type Suite = Part["suite"];
type Project = Suite["projects"][number];

/** The whole that the parts describe. It is empty if every report is a whole one. */
export function suiteOf(reports: Report[]): Suite {
  const suites = reports.flatMap(({ part }) => part?.suite ?? []);
  const listed = suites.flatMap((suite) => suite.projects);
  // A part does not know the default form of a host that it did not start.
  const projects = listed.filter(
    ({ name, form }) => form ?? !listed.some((other) => other.name === name && other.form),
  );
  const plugins = suites.flatMap((suite) => suite.plugins);
  return {
    projects: groupBy(projects, keyOf).map((same) => ({
      ...same[0],
      plugins: unique(same.flatMap((project) => project.plugins)),
    })),
    plugins: groupBy(plugins, ({ id }) => id).map((same) => ({
      ...same[0],
      tools: unique(same.flatMap(({ tools }) => tools)),
    })),
  };
}

export function releasesOf({ runs }: Report, hostName: string): string | undefined {
  const versions = unique(runs.flatMap(({ host }) => (host.name === hostName ? host.version : [])));
  return versions.toSorted().join(" and ") || undefined;
}

export function isUnclaimed(suite: Suite, id: string): boolean {
  return (
    suite.plugins.some((plugin) => plugin.id === id) && !suite.projects.some(({ plugins }) => plugins.includes(id))
  );
}

/**
 * What is missing from the whole: a project, a shard, or the rest of a partial run. A whole report fills no gap, since it
 * may be that of `check` or of an earlier merge, and the missing part may be the one that failed.
 */
export function gapsIn(parts: NamedReport[], suite: Suite, merged: RunReport[]): string[] {
  const partial = parts
    .filter(({ report }) => !report.complete)
    .map(({ name }) => `${name} is partial: its run was interrupted or filtered, or some of its tests did not run.`);
  if (merged.length === 0 && partial.length === 0) return ["There is no run to merge."];

  const splits = splitsOf(parts.flatMap(({ report }) => report.part ?? []));
  const missingProjects = suite.projects
    .filter((project) => !splits.some(({ projects }) => projects.includes(keyOf(project))))
    .map(({ name, form, plugins }) => {
      const hasNamesake = suite.projects.some((other) => other.name === name && other.form !== form);
      const where = form && hasNamesake ? ` in ${form}` : "";
      return `The report of the project ${quoted([name])}${where} is missing.${concerning(plugins)}`;
    });

  const finished = splits.flatMap(({ projects, missing }) => (missing.length === 0 ? projects : []));
  const lacksDispatch = (id: string): boolean =>
    merged.some((run) => pluginIn(run, id)?.findings.some(({ code }) => code === "never-dispatched"));
  const missingShards = splits
    .filter(({ projects }) => projects.some((key) => !finished.includes(key)))
    .map(({ projects, missing, total }) => {
      const plugins = unique(suite.projects.flatMap((each) => (projects.includes(keyOf(each)) ? each.plugins : [])));
      const uncovered = plugins.filter(lacksDispatch);
      const subject = missing.length === 1 ? "The report of shard" : "The reports of shards";
      return `${subject} ${missing.join(", ")} of ${total} ${missing.length === 1 ? "is" : "are"} missing.${concerning(uncovered.length > 0 ? uncovered : plugins)}`;
    });
  return [...missingProjects, ...missingShards, ...partial];
}

/** Why the parts cannot make one passing whole, even if all of them are there. */
export function mismatchesIn(parts: NamedReport[], suite: Suite): string[] {
  return [
    ...disagreement(parts, "commits", commitOf),
    ...unique(parts.flatMap(({ report }) => report.runs.map(({ host }) => host.name))).flatMap((host) =>
      disagreement(parts, "releases", (report) => releasesOf(report, host)),
    ),
    ...suite.plugins
      .filter(({ id }) => isUnclaimed(suite, id))
      .map(({ id }) => `No Playwright project names the plugin ${quoted([id])}.`),
  ];
}

/** Why a part failed, where that is neither a finding nor a problem and so would not carry over. */
export function hiddenFailuresIn({ name, report }: NamedReport): string[] {
  const { ok, runs, strict, problems, baseline } = report;
  const regressions = (baseline ? runs.flatMap((run) => otherFailures(report, run)) : []).map(
    ({ plugin, tool, message }) => `${name} is worse than its baseline: ${tool ?? plugin} ${message}.`,
  );
  const unexplained = !ok && regressions.length === 0 && buildReport(runs, { strict, problems }).ok;
  return unexplained ? [`${name} has failed, for a reason that this release cannot read from it.`] : regressions;
}

/** A run with no commit may be of any. One that never started is a gap already. */
function commitOf({ commit, runs }: Report): string | undefined {
  return commit ?? (runs.length > 0 ? "none recorded" : undefined);
}

/** Jobs with different `DISPATCH_PROBE_FORMS` run projects of the same name. */
function keyOf({ name, form }: Pick<Project, "name" | "form">): string {
  return JSON.stringify([name, form]);
}

function chosenIn({ projects, suite }: Part): string[] {
  return projects.map((name) => keyOf(suite.projects.find((project) => project.name === name) ?? { name })).toSorted();
}

/** One for each command line that was spread over shards. A run with no `--shard` is shard 1 of 1. */
function splitsOf(parts: Part[]): { projects: string[]; total: number; missing: number[] }[] {
  return groupBy(parts, (part) => [chosenIn(part), part.shard?.total]).map((shards) => {
    const [first] = shards;
    const total = first.shard?.total ?? 1;
    const present = shards.map((part) => part.shard?.current ?? 1);
    const all = Array.from({ length: total }, (_, index) => index + 1);
    return { projects: chosenIn(first), total, missing: all.filter((current) => !present.includes(current)) };
  });
}

function concerning(plugins: string[]): string {
  return plugins.length > 0 ? ` It concerns ${plugins.join(", ")}.` : "";
}

function disagreement(parts: NamedReport[], what: string, valueOf: (report: Report) => string | undefined): string[] {
  const stated = parts.filter(({ report }) => valueOf(report) !== undefined);
  const camps = groupBy(stated, ({ report }) => valueOf(report)).map(
    (camp) => `${valueOf(camp[0].report)} (${camp.map(({ name }) => name).join(", ")})`,
  );
  return camps.length > 1 ? [`The reports come from different ${what}: ${camps.join("; ")}.`] : [];
}
