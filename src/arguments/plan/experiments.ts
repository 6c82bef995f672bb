// What one happy call cannot show. Each experiment makes its calls and notes them, and the table of rules judges them.
import { isDeepStrictEqual } from "node:util";
import { routeOf } from "../../evidence/exchange.ts";
import { argumentsIn } from "../../evidence/proof.ts";
import { groupBy } from "../../system/group-by.ts";
import { type JsonObject, unique } from "../../system/values.ts";
import type { CallHistory, Outcome, Rounds } from "./call-history.ts";
import { otherValue } from "./distinct.ts";
import type { Operation } from "./operations.ts";
import { readBack, tryGivenIds, withFreshTexts } from "./round-trips.ts";
import { isDestructive } from "./wording.ts";

/** `most` bounds how many of a plugin's actions get it. */
const table: Record<string, { most: number; run: (history: CallHistory, of: Operation[], most: number) => Rounds }> = {
  choice: { most: 25, run: tryControls },
  "given-id": { most: 6, run: tryGivenIds },
  "read-back": { most: 6, run: readBack },
  failure: { most: 200, run: failService },
  overlap: { most: 25, run: overlap },
};

export function* runExperiments(history: CallHistory, operations: Operation[]): Rounds {
  const sound = operations.filter((operation) => !history.isBroken(operation));
  for (const operation of sound) noteUnshownId(history, operation);
  for (const { most, run } of history.context.experiments ? Object.values(table) : []) yield* run(history, sound, most);
}

/** Where one value was refused and another was not, the other is tried again: the first call may have used it up. */
function* tryControls(history: CallHistory, operations: Operation[], most: number): Rounds {
  const outcomes = operations.filter(({ effect }) => !isDestructive(effect)).flatMap((each) => history.of(each));
  const pairs = groupBy(outcomes, ({ operation }) => operation.tool).flatMap((ofTool) => {
    const worked = ofTool.filter(({ succeeded }) => succeeded);
    return ofTool.flatMap(({ judged, args, operation }) => {
      if (judged?.verdict !== "refused" || judged.requests.length > 0) return [];
      const candidates = worked.flatMap((other) => {
        const [parameter = "", ...more] = differences(args, other.args);
        const isChoice = [judged.label, other.judged?.label].some((label) => label?.startsWith(`${parameter}=`));
        const isAlways = worked.every((each) => each.args[parameter] !== args[parameter]);
        const isDue = (isChoice || operation.selectors.includes(parameter)) && isAlways && parameter in args;
        return isDue && more.length === 0 ? { call: judged, parameter, other } : [];
      });
      return candidates.slice(0, 1);
    });
  });
  const due = pairs.slice(0, most);
  const repeated = unique(due.map(({ other }) => other)).map((each) => ({ ...each, label: "the working value again" }));
  for (const { operation, args, judged: control } of yield* history.experiment(repeated)) {
    for (const { call, parameter } of due.filter(({ other }) => other.args === args))
      history.context.note?.(operation.tool, { kind: "choice", call, parameter, control });
  }
}

/** The stand-in rejects the request that does the work: the first write with the arguments in it, or the nearest to that. */
function* failService(history: CallHistory, operations: Operation[], most: number): Rounds {
  const attempts = firstSuccesses(history, operations).flatMap((usual) => {
    const { requests = [] } = usual.judged ?? {};
    const carrying = requests.filter(({ carries }) => carries.length > 0);
    const request = carrying.find(({ method }) => method !== "GET") ?? carrying[0] ?? requests.at(-1);
    const isDue = request && usual.judged?.evidence.requests.every(({ standInAnswer }) => standInAnswer);
    return isDue ? { ...usual, label: "the service fails", failsOn: routeOf(request) } : [];
  });
  for (const { operation, judged } of yield* history.experiment(attempts.slice(0, most))) {
    const control = attempts.find((each) => each.operation === operation)?.judged;
    if (control) history.context.note?.(operation.tool, { kind: "failure", call: judged, control });
  }
}

/** Only a tool that shows whose call it has, by the session or by the arguments, can be seen to mix two up. */
function* overlap(history: CallHistory, operations: Operation[], most: number): Rounds {
  const tells = ({ judged, call }: Outcome): number => {
    const { model, requests = [], conversation = "\0" } = judged?.evidence ?? {};
    const shown = JSON.stringify([model?.result?.whole, requests]);
    const showsArguments = argumentsIn(shown, call.args).some(
      (name) => otherValue(call.args[name], 1) !== call.args[name],
    );
    return 4 * Number(shown.includes(conversation)) + Number(showsArguments) * (1 + Number(requests.length > 0));
  };
  const gentle = operations.filter(({ effect }) => history.context.experiments?.mayOverlap && !isDestructive(effect));
  const telling = firstSuccesses(history, gentle).filter(tells);
  const attempts = groupBy(
    telling.sort((a, b) => tells(b) - tells(a)),
    ({ operation }) => operation.tool,
  )
    .slice(0, most)
    .map(([usual]) => ({
      ...usual,
      args: withFreshTexts(usual, 10),
      alongside: withFreshTexts(usual, 11),
      label: "beside another conversation",
    }));
  for (const { operation, judged } of yield* history.experiment(attempts)) {
    const control = attempts.find((each) => each.operation === operation)?.judged;
    if (control) history.context.note?.(operation.tool, { kind: "overlap", call: judged, control });
  }
}

/** It takes no call: the id is in a result, and no answer has shown the model one of its kind. */
function noteUnshownId(history: CallHistory, operation: Operation): void {
  const [shown, unshown] = [history.handles, history.unshown].map((known) =>
    known
      .bindings(operation, { stuck: false, called: true })
      .flatMap(({ matches }) => matches)
      .find(
        ({ want, isSure, handle }) =>
          isSure && want.kind === "id" && want.isRequired && !handle.value.includes("probe-"),
      ),
  );
  const call = history.outcomes.find((outcome) => outcome === unshown?.handle.source)?.judged;
  if (!call || !unshown || shown || history.of(operation).some(({ succeeded, binding }) => succeeded && binding))
    return;
  const { parameter } = unshown.want;
  history.context.note?.(call.evidence.tool, { kind: "unshown-id", call, taker: operation.tool, parameter });
}

function firstSuccesses(history: CallHistory, operations: Operation[]): Outcome[] {
  return operations.flatMap((operation) => history.of(operation).find(({ succeeded }) => succeeded) ?? []);
}

function differences(one: JsonObject, other: JsonObject): string[] {
  return Object.keys({ ...one, ...other }).filter((name) => !isDeepStrictEqual(one[name], other[name]));
}
