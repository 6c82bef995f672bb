import type { CallEvidence } from "../evidence/call.ts";
import { headlineOf, KitError } from "../system/errors.ts";
import { shorten } from "../system/values.ts";
import { describeEnd, type TurnEnd } from "./supervise.ts";

/** What follows from the way in which a turn ended. */
export interface Recovery<Call> {
  /** The calls that can be judged. */
  done: Map<Call, CallEvidence>;
  /** The turns that must be run again. */
  again: Call[][];
  /** What went wrong, if nothing says which call it was. */
  unexplained?: string;
}

export function isHostDown(end: TurnEnd): boolean {
  return end.kind === "host-ended" || (end.kind === "hung" && end.frozen);
}

/**
 * Blames a call for a turn that did not end well only on evidence, or if it happens again with that call alone.
 * `suspects` are the calls that were running at an earlier such time, and is kept up to date. `isExplained` says that
 * something outside the turn has been blamed.
 */
export function recover<Call extends { tool: string }>(
  planned: Call[],
  { calls, end }: { calls: CallEvidence[]; end: TurnEnd },
  suspects: Set<Call>,
  isExplained: boolean,
): Recovery<Call> {
  const seen = planned.flatMap((call) => {
    const evidence = calls.find(({ tool }) => tool === call.tool);
    return evidence ? [[call, evidence] as const] : [];
  });
  if (end.kind === "replied") {
    if (seen.length < planned.length)
      throw new KitError(`The turn ended before the model was asked. ${describeEnd(end)}`);
    return { done: new Map(seen), again: [] };
  }

  const blamed = new Map(seen.filter(([, { disruption }]) => disruption));
  if (blamed.size > 0 || isExplained) return { done: blamed, again: [planned.filter((call) => !blamed.has(call))] };

  const running = seen.filter(([, { executions }]) => executions?.length);
  const [first] = running;
  if (!first) throw new KitError(describeEnd(end));
  const cause = shorten(headlineOf(describeEnd(end)), 300);
  const [call, evidence] = first;
  if (planned.length > 1 || !suspects.has(call)) {
    for (const [each] of running) suspects.add(each);
    return { done: new Map(), again: planned.map((each) => [each]), unexplained: cause };
  }
  const crash = isHostDown(end) ? { kind: "host-crashed" as const, detail: cause } : undefined;
  const disruption = end.kind === "hung" ? { kind: "hung" as const, afterMs: end.afterMs } : crash;
  const model = { ...evidence.model, offered: true, result: undefined };
  return { done: new Map([[call, { ...evidence, model, disruption }]]), again: [] };
}
