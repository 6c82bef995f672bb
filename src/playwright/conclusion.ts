import type { Rules } from "../diagnosis/observed.ts";
import { inOrderOf, redact, reportRun, subjectsOf } from "../engine/judging.ts";
import { defaultHost } from "../hosts/index.ts";
import { buildReport } from "../report/build.ts";
import { placeInGit } from "../report/commit.ts";
import type { Part, Report, RunReport } from "../report/schema.ts";
import { withBreaksSince } from "../report/snapshot/compare.ts";
import { readSnapshot } from "../report/snapshot/file.ts";
import { unique } from "../system/values.ts";
import type { SuiteProject } from "./selection.ts";
import type { Suite, SuitePlan } from "./start.ts";
import type { JudgedTests } from "./test-results.ts";

interface HostResults {
  suite: Suite;
  results: JudgedTests;
}

/** `finished` is false for a run that stopped early, or lost a stack. A tool with no call then means nothing. */
export function suiteReport(plan: SuitePlan, hosts: HostResults[], finished: boolean, own: string[] = []): Report {
  const complete = finished && !plan.selection.filtered;
  const problems = [...own, ...hosts.flatMap(({ suite, results }) => redact(suite.stack, results.problems))];
  const { root } = plan.settings;
  const snapshot = readSnapshot(root);
  const runs = hosts
    .map((each) => runOf(each, complete))
    .map((run) => ({ ...run, plugins: run.plugins.map((plugin) => withBreaksSince(snapshot, plugin, root)) }));
  const named = plan.selection.chosen.flatMap(({ plugins = [] }) => plugins);
  // Through an app, a plugin whose manifest has lost its tools would otherwise pass with nothing to cover.
  const empty = runs
    .flatMap(({ host, plugins }) => (host.name === "app" ? plugins : []))
    .filter(({ id, tools, findings }) => named.includes(id) && tools.length + findings.length === 0)
    .map(
      ({ id }) => `A project names ${id}, whose manifest lists no tool in contracts.tools, so nothing of it is proven.`,
    );
  return buildReport(runs, {
    complete,
    problems: [...problems, ...empty],
    part: partOf(plan, hosts),
    ...placeInGit(root),
  });
}

function runOf({ suite: { stack, selection, plugins }, results }: HostResults, complete: boolean): RunReport {
  const { tools, handlers, coverHandlers, strictParameters } = stack.resources.settings;
  const formsOf = (projects: SuiteProject[]): Rules["forms"] =>
    unique((projects.length > 0 ? projects : [{ form: undefined }]).map(({ form }) => form ?? stack.forms[0]));
  const claims = ({ plugins: claimed }: SuiteProject, id: string): boolean => claimed?.includes(id) ?? true;
  const isCutShort = (id: string): boolean =>
    !complete || selection.needed.some((project) => results.cutShort.includes(project.name) && claims(project, id));
  const rulesFor = (id: string): Rules => {
    const claimants = selection.chosen.filter((project) => claims(project, id));
    // A run also loads the plugins of the projects that its own depend on.
    const isAnothers = claimants.length === 0 && !selection.whole;
    const isJudged = !isCutShort(id) && !selection.shard && !isAnothers;
    return {
      tools,
      handlers,
      coverHandlers,
      strictParameters: strictParameters && complete,
      forms: formsOf(claimants),
      undispatched: !isJudged ? "ignored" : claimants.length > 0 ? "error" : "unclaimed",
    };
  };
  const subjects = inOrderOf(plugins, subjectsOf(stack, true));
  const cutShort = subjects.map(({ plugin }) => plugin.id).filter(isCutShort);
  return {
    ...reportRun(stack, subjects, results.tallies, rulesFor),
    forms: formsOf(selection.chosen),
    cutShort: cutShort.length > 0 ? cutShort : undefined,
  };
}

/** The default form of a host that this part did not start is not known here. */
function partOf({ settings, selection: { whole, shard }, hosts }: SuitePlan, started: HostResults[]): Part | undefined {
  if (whole && !shard) return undefined;
  return {
    projects: hosts.flatMap(({ selection }) => selection.chosen.map(({ name }) => name)),
    shard: shard ?? undefined,
    strictParameters: settings.strictParameters || undefined,
    suite: {
      projects: hosts.flatMap(({ host, plugins, selection }) =>
        selection.all.map(({ name, form, plugins: claimed }) => ({
          name,
          form: form ?? started.find(({ suite }) => suite.stack.resources.host === host)?.suite.stack.forms[0],
          plugins: claimed ?? plugins.map(({ id }) => id),
        })),
      ),
      plugins: hosts.flatMap(({ host, plugins }) =>
        plugins.map(({ id, declaredTools = [] }) => ({
          id,
          tools: declaredTools,
          host: settings.app && host === defaultHost ? "app" : host.name,
        })),
      ),
    },
  };
}
