import { existsSync } from "node:fs";
import { join } from "node:path";
import { isError } from "../../rules/finding.ts";
import type { JudgedCall } from "../../rules/facts.ts";
import { Tallies, type Tally } from "../../diagnosis/tally.ts";
import { fingerprint, type JsonObject } from "../../system/values.ts";
import { findHandles, type FoundHandle } from "./find-handles.ts";
import { type Binding, KnownHandles, type Source } from "./known-handles.ts";
import type { Operation } from "./operations.ts";
import type { EarlierCall, PlannedCall, PlanContext } from "./planned-call.ts";
import { isDestructive, soundsLikeMiss } from "./wording.ts";

export interface OperationCall {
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
  readonly outcomes: Outcome[] = [];
  readonly #tallies = new Tallies();
  readonly #plugin: string;
  readonly #context: PlanContext;
  readonly #outputs = new Set<string>();
  #round = 0;

  constructor(plugin: string, operations: Operation[], context: PlanContext) {
    this.handles = new KnownHandles(operations);
    this.#plugin = plugin;
    this.#context = context;
  }

  /** Leaves out what is not safe, and twins. Tells whether any call was left. */
  *call(attempts: OperationCall[]): Rounds<boolean> {
    const { isSealed } = this.#context;
    const due = [
      ...new Map(attempts.map((each) => [fingerprint([each.operation.tool, each.args]), each])).values(),
    ].filter(
      ({ operation, isRisky }) => (isSealed || !isRisky || operation.isReadOnly) && !this.#hasDisrupted(operation.tool),
    );
    if (due.length === 0) return false;
    const calls = due.map((attempt) => ({ attempt, call: this.#planned(attempt) }));
    const results = yield calls.map(({ call }) => call);
    this.#round++;
    calls.forEach(({ attempt, call }, index) => this.#learn(attempt, call, results[index]));
    return true;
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

  #hasDisrupted(tool: string): boolean {
    const { findings } = this.tally(tool);
    return findings.has("tool-hung") || findings.has("host-crashed");
  }

  #planned({ operation, args, binding }: OperationCall): PlannedCall {
    let text = JSON.stringify(args);
    const files: NonNullable<PlannedCall["files"]> = {};
    for (const { path, files: needed } of operation.paths.filter((each) => text.includes(`${each.path}"`))) {
      Object.assign(files, needed);
      if (Object.keys(needed).length === 0) text = text.replaceAll(`${path}"`, `${this.#unused(path)}"`);
    }
    return {
      plugin: this.#plugin,
      tool: operation.tool,
      args: JSON.parse(text) as JsonObject,
      ...(Object.keys(files).length > 0 && { files }),
      ...(binding && { after: this.#earlierCalls(binding) }),
    };
  }

  /** An earlier call, also one in another form, may have written to an output's path. */
  #unused(path: string): string {
    let free = path;
    for (let serial = 2; this.#outputs.has(free) || existsSync(join(this.#context.workspace, free)); serial++)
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

  #learn(attempt: OperationCall, call: PlannedCall, judged: JudgedCall | undefined): void {
    const { operation, binding } = attempt;
    const answer = judged?.evidence.model.result?.text ?? "";
    const throughStandIn = judged?.evidence.requests.some(({ standInAnswer }) => standInAnswer) ?? false;
    const outcome = {
      ...attempt,
      call,
      answer,
      round: this.#round,
      judged,
      succeeded: hasSucceeded(judged),
      throughStandIn,
    };
    this.outcomes.push(outcome);
    if (judged) this.tally(operation.tool).add(judged);

    if (!isDestructive(operation.effect))
      this.handles.add(handlesOf(outcome).map((found) => ({ ...found, source: outcome })));
    else if (outcome.succeeded && binding) this.handles.markGone(binding.target);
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
function handlesOf({ operation: { effect }, call, answer, judged, succeeded }: Outcome): FoundHandle[] {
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
