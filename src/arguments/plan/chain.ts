import { fingerprint } from "../../system/values.ts";
import { type OperationCall, type CallHistory, madeSomething, type Rounds } from "./call-history.ts";
import type { Binding } from "./known-handles.ts";
import type { Operation } from "./operations.ts";
import { type Effect, isDestructive } from "./wording.ts";

const MAX_BINDINGS = 4;
const MAX_LISTINGS = 2;
const MAX_ROUNDS = 16;
const IN_ORDER: Effect[][] = [["create"], ["read"], ["other", "change"]];

/** Hands on the handles that calls gave: to what creates, then to what reads, then to what changes. */
export function* chainHandles(history: CallHistory, operations: Operation[]): Rounds {
  const attemptsOf = (operation: Operation): OperationCall[] => {
    const binding = nextBinding(history, operation);
    if (!binding) return listAgain(history, operation);
    return [binding.args, binding.fewest].map((args) => ({ operation, args, binding, isRisky: true }));
  };
  for (let round = 0; round < MAX_ROUNDS; round++) {
    let attempts: OperationCall[] = [];
    for (const effects of IN_ORDER) {
      if (attempts.length === 0)
        attempts = operations.filter(({ effect }) => effects.includes(effect)).flatMap(attemptsOf);
    }
    if (!(yield* history.call(attempts))) return;
  }
}

/** Hands handles to destructive operations: the parts of a thing before the thing, and one call at a time for each. */
export function* chainDestructive(history: CallHistory, operations: Operation[], repeatable: Operation[]): Rounds {
  const remadeFor = new Set<Operation>();
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const waiting = operations
      .flatMap((operation) => {
        const binding = nextBinding(history, operation);
        return binding ? { operation, args: binding.args, binding, isRisky: true } : [];
      })
      .sort((a, b) => Number(a.operation.effect === "destroy") - Number(b.operation.effect === "destroy"));
    const latest = Math.max(...waiting.map(({ binding }) => binding.target.source.round));
    const due = waiting
      .filter(({ binding }) => binding.target.source.round === latest)
      .filter(
        ({ binding }, index, all) =>
          all.findIndex((other) => other.binding.target.value === binding.target.value) === index,
      );

    const remakes = due.flatMap(({ operation, binding: { target } }) => {
      const { source } = target;
      const canRemake = source.operation.effect === "create" && repeatable.includes(source.operation);
      if (!history.handles.isGone(target) || !canRemake || remadeFor.has(operation)) return [];
      remadeFor.add(operation);
      return { operation: source.operation, args: source.args, isRisky: true };
    });
    if (yield* history.call(remakes)) continue;
    if (!(yield* history.call(due))) return;
    const declined = due.filter(
      ({ operation, binding }) =>
        !history.of(operation).at(-1)?.succeeded && fingerprint(binding.fewest) !== fingerprint(binding.args),
    );
    yield* history.call(declined.map((attempt) => ({ ...attempt, args: attempt.binding.fewest })));
  }
}

function nextBinding(history: CallHistory, operation: Operation): Binding | undefined {
  const outcomes = history.of(operation);
  const tried = new Set(outcomes.flatMap(({ binding }) => (binding ? fingerprint(binding.args) : [])));
  const isOutOfReach = outcomes.some(
    ({ judged, throughStandIn }) =>
      judged?.evidence.blockedHosts.length || (throughStandIn && judged?.verdict === "dispatched"),
  );
  const runs = outcomes.flatMap(({ judged }) => judged?.evidence.executions ?? []);
  const stuck = outcomes.length > 0 && !outcomes.some(({ succeeded }) => succeeded);
  const looksAtHandles =
    runs.length === 0 ||
    runs.some(
      ({ reads, readEverything }) =>
        readEverything || operation.wants.some(({ parameter }) => reads.includes(parameter)),
    );
  if (
    operation.wants.length === 0 ||
    !looksAtHandles ||
    isOutOfReach ||
    tried.size >= MAX_BINDINGS ||
    history.isBroken(operation)
  )
    return undefined;

  // After a success only a better match is worth a call: the tool may have said "not found" in other words.
  const reached = Math.max(
    -Infinity,
    ...outcomes.flatMap(({ succeeded, binding }) => (succeeded && binding ? binding.score : [])),
  );
  if (reached > -Infinity && isDestructive(operation.effect)) return undefined;
  return history.handles
    .bindings(operation, { stuck, called: outcomes.length > 0 })
    .find(({ args, score }) => score > reached && !tried.has(fingerprint(args)));
}

/** A list that ran beside a create may have been empty, and may be the only place where the new id shows. */
function listAgain(history: CallHistory, operation: Operation): OperationCall[] {
  const outcomes = history.of(operation);
  const last = outcomes.at(-1);
  const rounds = new Set(outcomes.map(({ round }) => round));
  if (operation.effect !== "read" || !last || last.binding || last.throughStandIn || rounds.size > MAX_LISTINGS)
    return [];
  const isStale = history.outcomes.some((outcome) => madeSomething(outcome) && outcome.round >= last.round);
  const asksForOne = operation.wants.some(({ kind, isRequired }) => kind === "id" && isRequired);
  return isStale && !asksForOne && !history.isBroken(operation)
    ? [{ operation, args: operation.fewest, isRisky: true }]
    : [];
}
