import { planCalls } from "../arguments/plan/call-plan.ts";
import type { PlanContext } from "../arguments/plan/planned-call.ts";
import { judgeCall } from "../diagnosis/judge-call.ts";
import type { JudgedCall } from "../rules/facts.ts";
import { toolNames } from "../evidence/subject.ts";
import type { CallEvidence } from "../evidence/call.ts";
import type { Form } from "../evidence/forms.ts";
import type { Plugin } from "../hosts/plugin.ts";
import { step } from "../system/progress.ts";
import { count } from "../system/values.ts";
import type { Checker } from "./checker.ts";
import { beside, sizeOf } from "./fuller.ts";
import { type Attempt, followPlans, intoTurns } from "./rounds.ts";

/** Makes the calls that a model would make to some plugins, in each form. `uncallable` gets why a tool had none, by plugin. */
export async function callPlugins(
  checker: Checker,
  plugins: Plugin[],
  uncallable: Map<string, Map<string, string>>,
): Promise<void> {
  const { resources, forms, facts } = checker.stack;
  const subjects = checker.subjects().filter(({ plugin }) => plugins.some(({ id }) => id === plugin.id));
  const tools = subjects.flatMap(({ plugin }) =>
    plugin.failure ? [] : toolNames(plugin).filter((tool) => checker.isChosen(plugin, tool)),
  );
  const isSealed = (id: string): boolean =>
    resources.confinement.isSealed && !plugins.some((plugin) => plugin.id === id && plugin.runsElsewhere);

  for (const form of forms) {
    const plans = subjects.map((subject) => {
      const { id } = subject.plugin;
      const mayOverlap = facts.overlapsTurns === true && !checker.stack.session.servers;
      const context: PlanContext = {
        workspace: resources.workspace,
        isSealed: isSealed(id),
        isChosen: (tool) => checker.isChosen(subject.plugin, tool),
        experiments: form === forms[0] && !checker.access ? { mayOverlap } : undefined,
        note: (tool, experiment) => checker.tallies.of(id, tool).experiments.push(experiment),
      };
      return planCalls(subject, resources.settings, context, uncallable.get(id) ?? new Map());
    });
    const fullest = new Map<string, CallEvidence>();
    await step(`Calling ${count(tools.length, "tool")}${forms.length > 1 ? ` as ${form}` : ""}`, () =>
      followPlans(plans, {
        agentsFor: ({ plugin, tool }) => checker.access?.callers(plugin, tool),
        isSealed,
        attempt: (attempts) => attemptAll(checker, attempts, form, fullest),
        count(call) {
          if (call.isExperiment) checker.tallies.of(call.plugin ?? "", call.evidence.tool).shown.push(call);
          else if (!call.evidence.disruption) checker.tallies.add(call);
        },
      }),
    );
  }
}

/** `fullest` has each tool's call with the most arguments so far. */
export async function attemptAll(
  checker: Checker,
  attempts: Attempt[],
  form: Form,
  fullest: Map<string, CallEvidence>,
): Promise<Map<Attempt, JudgedCall>> {
  const judged = new Map<Attempt, JudgedCall>();
  const judge = (done: Map<Attempt, CallEvidence>): void => {
    const subjects = checker.subjects();
    for (const [attempt, evidence] of done) {
      const subject = subjects.find(({ plugin }) => plugin.id === attempt.plugin);
      const earlier = fullest.get(evidence.tool);
      const { label, action, purpose, repeats } = attempt;
      const isExperiment = purpose === "experiment" || (purpose && evidence.disruption?.kind === "hung") || undefined;
      const heard = (seen: CallEvidence): JudgedCall => ({ ...judgeCall(seen, subject), label, action, isExperiment });
      const call = heard(beside(evidence, earlier));
      checker.onAttempt?.(attempt, call, checker.tallies.of(attempt.plugin, attempt.tool));
      // A call with more arguments only throws light on the call that it repeats.
      judged.set(attempt, repeats ? heard(beside(repeats, evidence)) : call);
      // No failure of a service, and no second conversation, is a reason to end the host.
      if (isExperiment && evidence.disruption?.kind === "host-crashed") checker.tallies.add(call, false);
      if (repeats || isExperiment) continue;
      if (!earlier || sizeOf(evidence) > sizeOf(earlier)) fullest.set(evidence.tool, evidence);
      // It counts at once, so that the tool is not called again.
      if (evidence.disruption) checker.tallies.add(call);
    }
  };
  const turns = intoTurns(attempts, checker.stack.facts.callsPerTurn);
  for (let turn = turns.shift(); turn; turn = turns.shift()) {
    const due = turn.filter((attempt) => isSafe(checker, attempt));
    if (due.length > 0) turns.unshift(...(await checker.runTurn(due, form, judge)));
  }
  return judged;
}

function isSafe({ tallies, stack }: Checker, { plugin, tool }: Attempt): boolean {
  const tally = tallies.of(plugin, tool);
  return (
    !tally.findings.has("tool-hung") &&
    !tally.hasCrashedHost() &&
    !tally.hasEndedServer &&
    !stack.excluded.some(({ id }) => id === plugin)
  );
}
