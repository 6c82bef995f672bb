import type { Rules } from "../diagnosis/account/observed.ts";
import { inOrderOf, redact, reportRun, subjectsOf } from "../engine/judging.ts";
import { buildReport } from "../report/build.ts";
import { currentCommit } from "../report/commit.ts";
import type { Part, Report } from "../report/schema.ts";
import { unique } from "../system/values.ts";
import type { TestResults } from "./test-results.ts";
import type { SuiteProject } from "./selection.ts";
import type { Suite } from "./start.ts";

/** `finished` is false for a run that stopped early, or lost its stack. A tool with no call then means nothing. */
export function suiteReport(suite: Suite, results: TestResults, finished: boolean): Report {
  const { stack, selection, plugins } = suite;
  const { tools, strictParameters, root } = stack.resources.settings;
  const complete = finished && !selection.filtered;
  const formsOf = (projects: SuiteProject[]): Rules["forms"] =>
    unique((projects.length > 0 ? projects : [{ form: undefined }]).map(({ form }) => form ?? stack.forms[0]));
  const rulesFor = (id: string): Rules => {
    const claimants = selection.chosen.filter((project) => project.plugins?.includes(id) ?? true);
    const undispatched = !complete || selection.shard ? "ignored" : claimants.length > 0 ? "error" : "unclaimed";
    return {
      tools,
      strictParameters: strictParameters && complete,
      forms: formsOf(claimants),
      undispatched,
    };
  };

  const subjects = inOrderOf(plugins, subjectsOf(stack, true));
  const run = { ...reportRun(stack, subjects, results.tallies, rulesFor), forms: formsOf(selection.chosen) };
  const problems = results.problems.size > 0 ? redact(stack, [...results.problems]) : undefined;
  return buildReport([run], { complete, problems, part: partOf(suite), commit: currentCommit(root) });
}

function partOf({ stack, selection: { all, chosen, whole, shard }, plugins }: Suite): Part | undefined {
  if (whole && !shard) return undefined;
  return {
    projects: chosen.map(({ name }) => name),
    shard: shard ?? undefined,
    strictParameters: stack.resources.settings.strictParameters || undefined,
    suite: {
      projects: all.map(({ name, form, plugins: claimed }) => ({
        name,
        form: form ?? stack.forms[0],
        plugins: claimed ?? plugins.map(({ id }) => id),
      })),
      plugins: plugins.map(({ id, declaredTools = [] }) => ({ id, tools: declaredTools })),
    },
  };
}
