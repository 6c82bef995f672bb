import { existsSync } from "node:fs";
import { join } from "node:path";
import { wasAnsweredByStandIn } from "../../evidence/proof.ts";
import { isError } from "../../rules/finding.ts";
import type { JudgedCall } from "../../rules/facts.ts";
import { Tallies, type Tally } from "../../diagnosis/tally.ts";
import { groupBy } from "../../system/group-by.ts";
import { fingerprint, type JsonObject } from "../../system/values.ts";
import { findHandles, type FoundHandle } from "./find-handles.ts";
import { type Binding, KnownHandles, type Source } from "./known-handles.ts";
import type { Operation } from "./operations.ts";
import type { EarlierCall, PlannedCall, PlanContext } from "./planned-call.ts";
import { isDestructive, soundsLikeMiss } from "./wording.ts";

export interface OperationCall extends Pick<PlannedCall, "label" | "purpose" | "failsOn" | "alongside"> {
  operation: Operation;
  args: JsonObject;
  /** It could harm real data, as an id from a real list could. */
  isRisky: boolean;
  binding?: Binding;
}

export interface Outcome extends OperationCall, Source {
  judged: JudgedCall | undefined;
  succeeded: boolean;
}

export type Rounds<Result = void> = Generator<PlannedCall[], Result, (JudgedCall | undefined)[]>;

/** Makes rounds of one plugin's calls, and remembers what they showed. */
export class CallHistory {
  readonly handles: KnownHandles;
  /** Those that were in a result, and not in what the model got of it. No call is made with them. */
  readonly unshown: KnownHandles;
  readonly context: PlanContext;
  readonly outcomes: Outcome[] = [];
  readonly #tallies = new Tallies();
  readonly #plugin: string;
  readonly #disrupted = new Set<string>();
  readonly #outputs = new Set<string>();
  #round = 0;

  constructor(plugin: string, operations: Operation[], context: PlanContext) {
    this.handles = new KnownHandles(operations);
    this.unshown = new KnownHandles(operations);
    this.#plugin = plugin;
    this.context = context;
  }

  /** Leaves out what is not safe, and twins. Tells whether any call was left. */
  *call(attempts: OperationCall[]): Rounds<boolean> {
    const distinct = groupBy(attempts, ({ operation, args }) => fingerprint([operation.tool, args]));
    const outcomes = yield* this.#make(distinct.map(([first]) => first));
    for (const outcome of outcomes) this.#learn(outcome);
    return outcomes.length > 0;
  }

  /** Makes calls from which the plan learns nothing. Those that were not made, or not safe, have no outcome. */
  *experiment(attempts: Omit<OperationCall, "isRisky">[]): Rounds<(Outcome & { judged: JudgedCall })[]> {
    const outcomes = yield* this.#make(attempts.map((each) => ({ ...each, purpose: "experiment", isRisky: true })));
    return outcomes.flatMap(({ judged, ...outcome }) => (judged ? { ...outcome, judged } : []));
  }

  of(operation: Operation): Outcome[] {
    return this.outcomes.filter((outcome) => outcome.operation === operation);
  }

  tally(tool: string): Tally {
    return this.#tallies.of(this.#plugin, tool);
  }

  isBroken(operation: Operation): boolean {
    return this.of(operation).some(({ judged }) => judged?.findings.some(isError));
  }

  *#make(attempts: OperationCall[]): Rounds<Outcome[]> {
    const due = attempts
      .filter(({ operation, isRisky }) => this.context.isSealed || !isRisky || operation.isReadOnly)
      .filter(({ operation }) => !this.#disrupted.has(operation.tool))
      .map((attempt) => ({ ...attempt, call: this.#planned(attempt) }));
    if (due.length === 0) return [];
    const results = yield due.map(({ call }) => call);
    const round = ++this.#round;
    return due.map((attempt, index) => {
      const judged = results[index];
      if (judged?.evidence.disruption) this.#disrupted.add(attempt.operation.tool);
      const answer = judged?.evidence.model.result?.text ?? "";
      const throughStandIn = judged !== undefined && wasAnsweredByStandIn(judged.evidence);
      return { ...attempt, answer, round, judged, succeeded: hasSucceeded(judged), throughStandIn };
    });
  }

  #planned({ operation, args, binding, label, purpose, failsOn, alongside }: OperationCall): PlannedCall {
    const chosen = operation.selectors.filter((name) => name in args);
    const isFewest = Object.keys(args).every((name) => name in (binding ?? operation).fewest);
    let text = JSON.stringify(args);
    const files: NonNullable<PlannedCall["files"]> = {};
    const { ownFolder } = this.context;
    for (const { path, files: needed } of operation.paths.filter((each) => text.includes(`${each.path}"`))) {
      const folders = ownFolder && text.includes(`"${path}"`) ? ["", `${ownFolder}/`] : [""];
      for (const folder of folders)
        for (const [name, content] of Object.entries(needed)) files[folder + name] = content;
      if (Object.keys(needed).length === 0) text = text.replaceAll(`${path}"`, `${this.#unused(path)}"`);
    }
    return {
      plugin: this.#plugin,
      tool: operation.tool,
      args: JSON.parse(text) as JsonObject,
      label: label ?? (isFewest ? "required parameters" : "all parameters"),
      action: chosen.map((name) => `${name}=${String(args[name])}`).join(" ") || undefined,
      ...(purpose && { purpose, failsOn, alongside }),
      ...(Object.keys(files).length > 0 && { files }),
      ...(binding && { after: this.#earlierCalls(binding) }),
    };
  }

  /** An earlier call, also one in another form, may have written to an output's path. */
  #unused(path: string): string {
    let free = path;
    for (let serial = 2; this.#outputs.has(free) || existsSync(join(this.context.workspace, free)); serial++)
      free = path.replace(/(?:\.\w+)?$/, `-${serial}$&`);
    this.#outputs.add(free);
    return free;
  }

  /** What a list shows was made by a create before it. */
  #earlierCalls({ matches }: Binding): EarlierCall[] {
    return matches.flatMap(({ want: { parameter }, handle: { source, value } }) => {
      const creates = this.outcomes.filter(
        (outcome) => source.operation.effect === "read" && madeSomething(outcome) && outcome.round <= source.round,
      );
      const maker =
        creates.find(({ operation }) => operation.nouns.join() === source.operation.nouns.join()) ?? creates[0];
      const giver = { call: source.call, answer: source.answer, gave: { parameter, value } };
      return maker ? [{ call: maker.call, answer: maker.answer }, giver] : [giver];
    });
  }

  #learn(outcome: Outcome): void {
    const { operation, binding, judged, succeeded } = outcome;
    this.outcomes.push(outcome);
    if (judged) this.tally(operation.tool).add(judged);
    if (isDestructive(operation.effect))
      return succeeded && binding ? this.handles.markGone(binding.target) : undefined;

    const heard = JSON.stringify([judged?.evidence.model.result?.whole, outcome.call.args]);
    for (const found of handlesOf(outcome)) {
      const isShown = outcome.answer.includes(found.value) || heard.includes(JSON.stringify(found.value).slice(1, -1));
      (isShown ? this.handles : this.unshown).add([{ ...found, source: outcome }]);
    }
  }
}

/** It was dispatched, and did not say "not found". */
export function hasSucceeded(judged: JudgedCall | undefined): boolean {
  return judged?.verdict === "dispatched" && !soundsLikeMiss(judged.evidence.model.result?.text ?? "");
}

/** The stand-in keeps nothing. */
export function madeSomething({ operation, succeeded, throughStandIn }: Outcome): boolean {
  return operation.effect === "create" && succeeded && !throughStandIn;
}

/** What a call was sent names a thing only if the tool made that, now or in an earlier form. */
export function handlesOf({ operation: { effect }, call, answer, judged, succeeded }: Outcome): FoundHandle[] {
  const sent = findHandles(JSON.stringify(call.args));
  const isKept = succeeded || /\balready\b/i.test(answer);
  const made = sent.filter(({ kind }) => isKept && (effect === "create" || (effect === "change" && kind !== "id")));
  if (!succeeded) return made;
  const outcome = judged?.evidence.executions?.[0]?.outcome;
  const isEcho = ({ value }: FoundHandle): boolean =>
    effect !== "create" && value.startsWith("probe-") && sent.some((each) => each.value === value);
  const texts = [answer, ...(outcome?.kind === "returned" ? [outcome.data, outcome.text] : [])];
  return [...texts.flatMap(findHandles).filter((found) => !isEcho(found)), ...made];
}
