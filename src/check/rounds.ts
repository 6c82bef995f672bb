import { judgeCall } from "../diagnosis/judge-call.ts";
import { isError } from "../rules/finding.ts";
import type { JudgedCall } from "../rules/facts.ts";
import type { CallPlan, PlannedCall } from "../arguments/plan/planned-call.ts";
import type { CallEvidence } from "../evidence/call.ts";
import type { Form } from "../evidence/forms.ts";
import type { Checker } from "./checker.ts";
import { beside, fullerArguments, sizeOf } from "./fuller.ts";
import type { Attempt } from "./turn.ts";

/** A turn costs as much as a dozen calls, and a hang or crash makes its other calls run again. */
const CALLS_PER_TURN = { least: 25, most: 100 };
/** The host builds every tool anew for each turn, so with many tools a turn costs more, and gets more calls. */
const TURNS_PER_ROUND = 5;
const MAX_ATTEMPTS = 7;
/** Each costs a turn, and a tool with many actions would otherwise take hundreds. */
const MAX_REPEATS_PER_TOOL = 18;

/** Follows the plans of several plugins side by side, so that their calls share turns. `count` gets each call that stands. */
export async function followPlans(
  checker: Checker,
  plans: CallPlan[],
  form: Form,
  count?: (call: JudgedCall) => void,
): Promise<void> {
  const repeats = new Map<string, number>();
  const fullest = new Map<string, CallEvidence>();
  let rounds = plans.map((plan) => ({ plan, step: plan.next([]) }));
  while ((rounds = rounds.filter(({ step }) => !step.done)).length > 0) {
    const calls = rounds.flatMap(({ step }) => step.value ?? []);
    const asAgents = (call: PlannedCall): PlannedCall[] =>
      checker.access?.callers(call.plugin, call.tool).map((agent) => ({ ...call, agent })) ?? [call];
    const byAgent = new Map(calls.map((call) => [call, asAgents(call)]));
    const made = [...byAgent.values()].flat();
    const outcomes = await makeCalls(checker, made, form, { repeats, fullest });
    for (const judged of made.flatMap((call) => outcomes.get(call) ?? [])) count?.(judged);
    const outcomeOf = (call: PlannedCall): JudgedCall | undefined =>
      byAgent
        .get(call)
        ?.map((each) => outcomes.get(each))
        .find(Boolean);
    rounds = rounds.map(({ plan, step }) => ({ plan, step: plan.next((step.value ?? []).map(outcomeOf)) }));
  }
}

/** Repeats a call while the stand-in has other answers for it, or with the approval that it lacked. `repeats` counts them by tool. */
async function makeCalls(
  checker: Checker,
  calls: PlannedCall[],
  form: Form,
  { repeats, fullest }: { repeats: Map<string, number>; fullest: Map<string, CallEvidence> },
): Promise<Map<PlannedCall, JudgedCall>> {
  const kept = new Map<PlannedCall, JudgedCall>();
  let due = new Map<Attempt, PlannedCall>(calls.map((call) => [call, call]));
  for (let number = 1; due.size > 0; number++) {
    const next = new Map<Attempt, PlannedCall>();
    for (const [attempt, judged] of await attemptAll(checker, [...due.keys()], form, fullest)) {
      const call = due.get(attempt) ?? attempt;
      const earlier = kept.get(call);
      if (
        !earlier ||
        attempt.repeats ||
        (isCut(earlier) && rank(judged) === rank(earlier)) ||
        (earlier.evidence.sharesDenials && (judged.evidence.denials.length > 0 || rank(judged) === rank(earlier))) ||
        rank(judged) > rank(earlier) ||
        (judged.verdict === "dispatched" && earlier.verdict === "dispatched")
      )
        kept.set(call, judged);
      const again = number < MAX_ATTEMPTS ? nextAttempt(attempt, judged, checker.isSealed(call.plugin)) : undefined;
      const tool = `${call.plugin} ${call.tool}`;
      if (again?.withOtherAnswers) repeats.set(tool, (repeats.get(tool) ?? 0) + 1);
      if (again && (!again.withOtherAnswers || (repeats.get(tool) ?? 0) <= MAX_REPEATS_PER_TOOL)) next.set(again, call);
    }
    due = next;
  }
  return kept;
}

function nextAttempt(attempt: Attempt, judged: JudgedCall, isSealed: boolean): Attempt | undefined {
  const { verdict, evidence } = judged;
  if (attempt.repeats) return undefined;
  if (evidence.wasCutOff) return { ...attempt };
  if ((evidence.sharesDenials || isCut(judged)) && !attempt.alone && !judged.isExperiment)
    return { ...attempt, alone: true };
  if (evidence.approval === "denied") return !attempt.approved && isSealed ? { ...attempt, approved: true } : undefined;
  if (judged.isExperiment) return undefined;
  // A name that no schema describes may be a switch that does harm.
  const args = isSealed ? fullerArguments(judged) : undefined;
  if (args) return { ...attempt, args, repeats: evidence };
  const otherAnswers = evidence.executions?.[0]?.otherAnswers;
  const isWorthIt = verdict === "refused" ? otherAnswers : verdict === "dispatched" && otherAnswers === "in-any-case";
  // A call that has reached a real service as well must not repeat what it did there.
  const isHarmless = evidence.requests.every(({ standInAnswer }) => standInAnswer) && evidence.denials.length === 0;
  return isWorthIt && isHarmless ? { ...attempt, withOtherAnswers: true } : undefined;
}

/** `fullest` has each tool's call with the most arguments so far. */
async function attemptAll(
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

/** A host may cut results to fit them all into one turn. */
function isCut({ findings }: JudgedCall): boolean {
  return findings.some(({ code }) => code === "result-cut");
}

/** A fault stands, whatever another attempt shows. */
function rank({ verdict, findings, witnessesDisagree, evidence }: JudgedCall): number {
  if (witnessesDisagree || findings.some(isError)) return 5;
  if (evidence.disruption) return 4;
  return { dispatched: 3, refused: 2, unprobed: evidence.approval === "denied" ? 0 : 1, broken: 5 }[verdict];
}

export function turnSizeFor(calls: number): number {
  return Math.min(Math.max(Math.ceil(calls / TURNS_PER_ROUND), CALLS_PER_TURN.least), CALLS_PER_TURN.most);
}

/** Turns of one agent in which each tool name occurs once, since some releases leave nothing else to tell calls apart by. */
function intoTurns(calls: Attempt[], most = turnSizeFor(calls.length)): Attempt[][] {
  const turns: Attempt[][] = [];
  for (const call of calls) {
    const turn = turns.find(
      (each) =>
        each.length < most &&
        Boolean(each[0]?.alongside) === Boolean(call.alongside) &&
        each.every(({ tool, agent, alone }) => tool !== call.tool && agent === call.agent && !alone && !call.alone),
    );
    if (turn) turn.push(call);
    else turns.push([call]);
  }
  return turns;
}
