// Experiments on what a plugin keeps itself. The stand-in keeps nothing, so a tool that sends a request has no part in them.
import type { Reader } from "../../rules/facts.ts";
import { fingerprint, type JsonObject, mapValues, wordsOf } from "../../system/values.ts";
import { type CallHistory, handlesOf, madeSomething, type Outcome, type Rounds } from "./call-history.ts";
import { otherValue } from "./distinct.ts";
import type { Operation } from "./operations.ts";

const EDITS = /\b(update|edit|patch|modify|rename|replace|append)\b/;
const LISTS = /\b(list|ls|recall)\b/;

/** A call's arguments with texts that no call has had, but for those that say which thing is meant. */
export function withFreshTexts({ operation, args, binding }: Outcome, serial: number): JsonObject {
  const { effect, wants, paths, accepts } = operation;
  const isKept = (name: string, value: unknown): boolean =>
    typeof value !== "string" ||
    !value.includes("probe-") ||
    paths.some(({ path }) => value.endsWith(path)) ||
    (binding?.matches.some(({ want }) => want.parameter === name) ?? false) ||
    (effect === "change" && wants.some(({ parameter, isRequired }) => parameter === name && isRequired));
  const fresh = mapValues(args, (value, name) => (isKept(name, value) ? value : otherValue(value, serial)));
  return accepts(fresh) ? fresh : args;
}

/** An action that took none of the ids that it was handed gets a new one, and then one of the same form that nobody gave. */
export function* tryGivenIds(history: CallHistory, operations: Operation[], most: number): Rounds {
  const stuck = operations.flatMap((operation) => {
    const outcomes = history.of(operation);
    if (outcomes.some(({ succeeded, judged }) => succeeded || judged?.requests.length)) return [];
    return outcomes
      .flatMap(({ binding }) => {
        const match = binding?.matches.find(({ handle }) => handle === binding.target);
        const maker = history.outcomes.find((outcome) => outcome === match?.handle.source && madeSomething(outcome));
        // What the kit had laid out for the maker is nothing that the plugin gave.
        const wasThere = maker?.operation.paths.some(
          ({ path, files }) => match?.handle.value.endsWith(path) && Object.keys(files).length > 0,
        );
        const isGiven = binding && maker && match?.isSure && !match.want.field && !wasThere;
        return isGiven ? { operation, binding, match, maker } : [];
      })
      .slice(0, 1);
  });
  for (const [index, { operation, binding, match, maker }] of stuck.slice(0, most).entries()) {
    const [made] = yield* history.experiment([
      { ...maker, args: withFreshTexts(maker, 20 + index), label: "a new one" },
    ]);
    const place = handlesOf(maker).findIndex(({ value }) => value === match.handle.value);
    const id = made?.succeeded ? handlesOf(made)[place]?.value : undefined;
    if (id === undefined) continue;
    const { parameter } = match.want;
    const unknown = /^\d+$/.test(id) ? `${id}907` : id.replace(/.$/, (last) => (last === "7" ? "8" : "7"));
    const [call, control] = yield* history.experiment(
      [id, unknown].map((value) => ({
        operation,
        args: { ...binding.fewest, [parameter]: spelledLike(match.value, value) },
        label: value === id ? "an id that was just given out" : "an id that nobody gave",
      })),
    );
    if (!call || !control) continue;
    const giver = maker.operation.tool;
    history.context.note?.(operation.tool, {
      kind: "given-id",
      call: call.judged,
      control: control.judged,
      giver,
      parameter,
    });
  }
}

/** Each write is repeated with new texts, and followed by the reads of the same thing. */
export function* readBack(history: CallHistory, operations: Operation[], most: number): Rounds {
  const local = (operation: Operation): Outcome[] =>
    history.of(operation).filter(({ succeeded, judged }) => succeeded && judged?.requests.length === 0);
  const reads = operations.filter((each) => each.effect === "read" && local(each).length > 0);
  const writers = [
    ...operations.filter(({ effect }) => effect === "create"),
    ...operations.filter((each) => each.effect === "change" && EDITS.test(nameOf(each))),
  ]
    .filter((writer) => reads.some((reader) => history.handles.isSameThing(writer, reader)))
    .flatMap((writer) =>
      local(writer)
        .toReversed()
        .sort((a, b) => sizeOf(b) - sizeOf(a))
        .slice(0, 1),
    );
  const answers = new Map(
    history.outcomes.map(({ operation, args, answer }) => [fingerprint([operation.tool, args]), answer]),
  );

  const trials = [];
  for (const [index, usual] of writers.slice(0, most).entries()) {
    const args = withFreshTexts(usual, 30 + index);
    const values = Object.fromEntries(Object.entries(args).filter(([name, value]) => value !== usual.args[name]));
    const [written] =
      Object.keys(values).length > 0 ? yield* history.experiment([{ ...usual, args, label: "new texts" }]) : [];
    if (!written?.succeeded) continue;
    const due = reads.filter((reader) => history.handles.isSameThing(usual.operation, reader));
    const readers: Reader[] = [];
    for (const read of yield* history.experiment(due.flatMap((reader) => readOf(reader, written)))) {
      const { operation, args: asked, judged: call, answer } = read;
      const key = fingerprint([operation.tool, asked]);
      const isAll =
        LISTS.test(nameOf(operation)) && Object.keys(asked).every((name) => operation.selectors.includes(name));
      const scope = operation.wants.some(({ isRequired }) => isRequired) ? "one" : isAll ? "all" : "some";
      if (call.verdict === "dispatched") readers.push({ call, scope, before: answers.get(key) });
      answers.set(key, answer);
    }
    trials.push({
      kind: "read-back" as const,
      call: written.judged,
      values: values as Record<string, string>,
      readers,
    });
  }
  const shown = trials.map(({ values, readers }) =>
    Object.entries(values).flatMap(([name, value]) =>
      readers
        .filter(({ call: { evidence } }) => evidence.model.result?.whole.includes(value))
        .filter(({ call }) => !Object.values(call.evidence.args).includes(value))
        .map(({ call }) => `${call.evidence.tool} ${name}`),
    ),
  );
  for (const trial of trials)
    history.context.note?.(trial.call.evidence.tool, { ...trial, shownOfOthers: shown.flat() });
}

/** The read of the thing that was written, by the same arguments or by the id that the write gave. */
function readOf(operation: Operation, written: Outcome): { operation: Operation; args: JsonObject; label: string }[] {
  const id = written.binding?.target.value ?? handlesOf(written).find(({ kind }) => kind === "id")?.value;
  const asked = operation.wants
    .filter(({ isRequired }) => isRequired)
    .map(({ parameter, kind }) => {
      const isGiven = parameter in written.args && (kind !== "id" || written.operation.effect !== "create");
      const byId = kind === "id" && id !== undefined ? spelledLike(operation.args[parameter], id) : undefined;
      return [parameter, isGiven ? written.args[parameter] : (byId ?? written.args[parameter])] as const;
    });
  const args = { ...operation.fewest, ...Object.fromEntries(asked) };
  return asked.every(([, value]) => value !== undefined) && operation.accepts(args)
    ? [{ operation, args, label: "read back" }]
    : [];
}

function spelledLike(model: unknown, id: string): unknown {
  return Array.isArray(model) ? [spelledLike(model[0], id)] : typeof model === "number" ? Number(id) : id;
}

function nameOf({ tool, selectors, args }: Operation): string {
  return wordsOf([tool, ...selectors.map((name) => String(args[name]))].join(" ")).join(" ");
}

function sizeOf({ args }: Outcome): number {
  return Object.keys(args).length;
}
