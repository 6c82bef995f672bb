import { isError } from "../rules/finding.ts";
import type { JudgedCall } from "../rules/facts.ts";
import type { CallPlan, PlannedCall } from "../arguments/plan/planned-call.ts";
import type { CallEvidence } from "../evidence/call.ts";
import { fullerArguments } from "./fuller.ts";

/** A planned call as one agent makes it, once. */
export interface Attempt extends PlannedCall {
  /** The stand-in tries other answers than it gave to the same call before. */
  withOtherAnswers?: boolean;
  /** A hook's request for approval is granted. */
  approved?: boolean;
  /** It gets a turn of its own, to show whose a denial was, or that its result is cut even then. */
  alone?: boolean;
  /** It is this call again, with more arguments. */
  repeats?: CallEvidence;
}

export interface Caller {
  /** The agents that are to make a call, if not just the default one. */
  agentsFor(call: PlannedCall): string[] | undefined;
  isSealed(plugin: string): boolean;
  /** An attempt that could not be made has no entry. */
  attempt(attempts: Attempt[]): Promise<Map<Attempt, JudgedCall>>;
  /** Has a call count towards its tool's verdict. */
  count(call: JudgedCall): void;
}

/** A turn costs as much as a dozen calls, and a hang or crash makes its other calls run again. */
const CALLS_PER_TURN = { least: 25, most: 100 };
/** The host builds every tool anew for each turn, so with many tools a turn costs more, and gets more calls. */
const TURNS_PER_ROUND = 5;
const MAX_ATTEMPTS = 7;
/** Each costs a turn, and a tool with many actions would otherwise take hundreds. */
const MAX_REPEATS_PER_TOOL = 18;

/** Follows the plans of several plugins side by side, so that their calls share turns. */
export async function followPlans(plans: CallPlan[], caller: Caller): Promise<void> {
  const repeats = new Map<string, number>();
  let rounds = plans.map((plan) => ({ plan, step: plan.next([]) }));
  while ((rounds = rounds.filter(({ step }) => !step.done)).length > 0) {
    const calls = rounds.flatMap(({ step }) => step.value ?? []);
    const byAgent = new Map(
      calls.map((call) => [call, caller.agentsFor(call)?.map((agent) => ({ ...call, agent })) ?? [call]]),
    );
    const outcomes = await makeCalls([...byAgent.values()].flat(), caller, repeats);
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
  calls: PlannedCall[],
  caller: Caller,
  repeats: Map<string, number>,
): Promise<Map<PlannedCall, JudgedCall>> {
  const kept = new Map<PlannedCall, JudgedCall>();
  let due = new Map<Attempt, PlannedCall>(calls.map((call) => [call, call]));
  for (let number = 1; due.size > 0; number++) {
    const next = new Map<Attempt, PlannedCall>();
    for (const [attempt, judged] of await caller.attempt([...due.keys()])) {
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
      const again = number < MAX_ATTEMPTS ? nextAttempt(attempt, judged, caller) : undefined;
      const tool = `${call.plugin} ${call.tool}`;
      if (again?.withOtherAnswers) repeats.set(tool, (repeats.get(tool) ?? 0) + 1);
      if (again && (!again.withOtherAnswers || (repeats.get(tool) ?? 0) <= MAX_REPEATS_PER_TOOL)) next.set(again, call);
    }
    due = next;
  }
  for (const call of calls) {
    const judged = kept.get(call);
    if (judged) caller.count(judged);
  }
  return kept;
}

function nextAttempt(attempt: Attempt, judged: JudgedCall, caller: Caller): Attempt | undefined {
  const { verdict, evidence } = judged;
  if (attempt.repeats) return undefined;
  if (evidence.wasCutOff) return { ...attempt };
  if ((evidence.sharesDenials || isCut(judged)) && !attempt.alone && !judged.isExperiment)
    return { ...attempt, alone: true };
  if (evidence.approval === "denied")
    return !attempt.approved && caller.isSealed(attempt.plugin) ? { ...attempt, approved: true } : undefined;
  if (judged.isExperiment) return undefined;
  // A name that no schema describes may be a switch that does harm.
  const args = caller.isSealed(attempt.plugin) ? fullerArguments(judged) : undefined;
  if (args) return { ...attempt, args, repeats: evidence };
  const otherAnswers = evidence.executions?.[0]?.otherAnswers;
  const isWorthIt = verdict === "refused" ? otherAnswers : verdict === "dispatched" && otherAnswers === "in-any-case";
  // A call that has reached a real service as well must not repeat what it did there.
  const isHarmless = evidence.requests.every(({ standInAnswer }) => standInAnswer) && evidence.denials.length === 0;
  return isWorthIt && isHarmless ? { ...attempt, withOtherAnswers: true } : undefined;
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
export function intoTurns<Call extends Attempt>(calls: Call[], most = turnSizeFor(calls.length)): Call[][] {
  const turns: Call[][] = [];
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
