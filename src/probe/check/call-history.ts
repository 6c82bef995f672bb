import { existsSync } from "node:fs";
import { join } from "node:path";
import { isError } from "../../diagnosis/finding.ts";
import type { JudgedCall } from "../../diagnosis/judge-call.ts";
import { Tallies, type Tally } from "../../diagnosis/tally.ts";
import type { JsonObject } from "../../system/values.ts";
import { fingerprint } from "../arguments/search.ts";
import { findHandles } from "./find-handles.ts";
import { type Binding, KnownHandles } from "./known-handles.ts";
import type { Operation } from "./operations.ts";
import type { PlannedCall, Surroundings } from "./planned-call.ts";
import { isDestructive, soundsLikeMiss } from "./wording.ts";

export interface Attempt {
  operation: Operation;
  args: JsonObject;
  confined: boolean;
  binding?: Binding;
}

export interface Outcome extends Attempt {
  round: number;
  judged: JudgedCall | undefined;
  /** It was dispatched, and did not say "not found". */
  succeeded: boolean;
  throughStandIn: boolean;
}

export type Rounds<Result = void> = Generator<PlannedCall[], Result, (JudgedCall | undefined)[]>;

/** Makes rounds of one plugin's calls, and remembers what they showed. */
export class CallHistory {
  readonly handles: KnownHandles;
  readonly outcomes: Outcome[] = [];
  readonly #tallies = new Tallies();
  readonly #plugin: string;
  readonly #surroundings: Surroundings;
  readonly #outputs = new Set<string>();
  #round = 0;

  constructor(plugin: string, operations: Operation[], surroundings: Surroundings) {
    this.handles = new KnownHandles(operations);
    this.#plugin = plugin;
    this.#surroundings = surroundings;
  }

  /** Leaves out what is not safe by now, and twins. Tells whether any call was left. */
  *call(attempts: Attempt[]): Rounds<boolean> {
    const isContained = this.#surroundings.isContained();
    const due = [
      ...new Map(attempts.map((each) => [fingerprint([each.operation.tool, each.args]), each])).values(),
    ].filter(({ operation, confined }) => (isContained || !confined) && !this.#hasDisrupted(operation.tool));
    if (due.length === 0) return false;
    const calls = due.map((attempt) => this.#planned(attempt));
    const results = yield calls;
    this.#round++;
    due.forEach((attempt, index) => this.#learn(attempt, calls[index]?.args ?? {}, results[index]));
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

  #planned({ operation, args, confined }: Attempt): PlannedCall {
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
      ...(confined && { confined }),
      ...(Object.keys(files).length > 0 && { files }),
    };
  }

  /** An earlier call, also one in another form, may have written to an output's path. */
  #unused(path: string): string {
    let free = path;
    for (let serial = 2; this.#outputs.has(free) || existsSync(join(this.#surroundings.workspace, free)); serial++)
      free = path.replace(/(?:\.\w+)?$/, `-${serial}$&`);
    this.#outputs.add(free);
    return free;
  }

  #learn(attempt: Attempt, sent: JsonObject, judged: JudgedCall | undefined): void {
    const { operation, args, binding } = attempt;
    const outcome = judged?.evidence.executions?.[0]?.outcome;
    const returned = outcome?.kind === "returned" ? outcome : undefined;
    const text = judged?.evidence.model.result?.text ?? returned?.text ?? "";
    const throughStandIn = judged?.evidence.requests.some(({ standInAnswer }) => standInAnswer) ?? false;
    const succeeded = judged?.verdict === "dispatched" && !soundsLikeMiss(text);
    this.outcomes.push({ ...attempt, round: this.#round, judged, succeeded, throughStandIn });
    if (judged) this.tally(operation.tool).add(judged);

    if (isDestructive(operation.effect)) {
      if (succeeded && binding) this.handles.markGone(binding.target);
      return;
    }
    const isWriter = operation.effect === "create" || operation.effect === "change";
    const given = findHandles(JSON.stringify(sent));
    // What a tool echoes of invented arguments exists only if the tool made it, now or in an earlier form.
    const answered = succeeded
      ? [returned?.data ?? "", text, returned?.text ?? ""]
          .flatMap(findHandles)
          .filter(
            ({ value }) =>
              operation.effect === "create" ||
              !given.some((each) => each.value === value && value.startsWith("probe-")),
          )
      : [];
    const made =
      isWriter && (succeeded || /\balready\b/i.test(text))
        ? given.filter(({ kind }) => kind !== "id" || operation.effect === "create")
        : [];
    const source = { operation, args, round: this.#round, throughStandIn };
    this.handles.add([...answered, ...made].map((found) => ({ ...found, source })));
  }
}
