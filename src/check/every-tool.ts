import { planCalls } from "../arguments/plan/call-plan.ts";
import type { PlanContext } from "../arguments/plan/planned-call.ts";
import type { JudgedCall } from "../rules/facts.ts";
import { toolNames } from "../evidence/subject.ts";
import type { Plugin } from "../hosts/plugin.ts";
import { step } from "../system/progress.ts";
import { count } from "../system/values.ts";
import type { Checker } from "./checker.ts";
import { followPlans } from "./rounds.ts";
import { folderInSettingsOf } from "./settings-trials.ts";
import { runHandlers } from "./handlers.ts";

/** Calls the tools that are still to be called and then runs the handlers, on the settings that serve each plugin best. */
export function callEveryTool(checker: Checker): Promise<void> {
  return checker.onBestSettings(async () => {
    const pending = checker.pending();
    for (const { id } of pending) checker.uncallable.set(id, new Map());
    const due = checker.worthCalling(pending);
    if (due.length > 0) await callPlugins(checker, due);
    if (!checker.only) await runHandlers(checker);
  });
}

/** Makes the calls that a model would make to some plugins, in each form. */
async function callPlugins(checker: Checker, plugins: Plugin[]): Promise<void> {
  const { resources, forms, facts } = checker.stack;
  const subjects = checker.subjects().filter(({ plugin }) => plugins.some(({ id }) => id === plugin.id));
  const tools = subjects.flatMap(({ plugin }) =>
    plugin.failure ? [] : toolNames(plugin).filter((tool) => checker.isChosen(plugin, tool)),
  );
  for (const form of forms) {
    const plans = subjects.map((subject) => {
      const { id } = subject.plugin;
      const mayOverlap = facts.overlapsTurns === true && !checker.stack.session.servers;
      const context: PlanContext = {
        workspace: resources.workspace,
        ownFolder: checker.stack.plugins.filter((each) => each.id === id).map(folderInSettingsOf)[0],
        isSealed: checker.isSealed(id),
        isChosen: (tool) => checker.isChosen(subject.plugin, tool),
        experiments: form === forms[0] && !checker.access ? { mayOverlap } : undefined,
        note: (tool, experiment) => checker.tallies.of(id, tool).experiments.push(experiment),
      };
      return planCalls(subject, resources.settings, context, checker.uncallable.get(id) ?? new Map());
    });
    await step(`Calling ${count(tools.length, "tool")}${forms.length > 1 ? ` as ${form}` : ""}`, () =>
      followPlans(checker, plans, form, (call) => tally(checker, call)),
    );
  }
}

function tally({ tallies }: Checker, call: JudgedCall): void {
  if (call.isExperiment) tallies.of(call.plugin ?? "", call.evidence.tool).shown.push(call);
  else if (!call.evidence.disruption) tallies.add(call);
}
