import type { CallChange, MutantOrder } from "../evidence/mutant.ts";
import type { Call } from "../playwright/protocol.ts";
import type { Trial } from "./history.ts";
import { actsAtLoad, type Mutant } from "./mutant.ts";
import type { Witness } from "./outcome.ts";
import { changes, type CleanCall, counterpartOf, type Probe } from "./probes.ts";
import { replayed } from "./replay.ts";

/** Follows one trial: says which of its calls the tap is to change, and keeps what the kit saw of it. */
export class TrialObserver implements Trial, Witness {
  readonly probe: Probe;
  readonly mutant: Mutant | undefined;
  applied = false;
  objected = false;
  fault: string | undefined;
  #untaken: CleanCall[];
  readonly #endedTests = new Set<string>();

  constructor({ probe, mutant }: Trial) {
    this.probe = probe;
    this.mutant = mutant;
    this.#untaken = probe.calls;
  }

  /** A retry is no part of the trial. */
  follows(testId: string): boolean {
    return this.probe.testIds.includes(testId) && !this.objected && !this.#endedTests.has(testId);
  }

  orderFor(next: Pick<CleanCall, "tool" | "request" | "args">): MutantOrder | undefined {
    const clean = counterpartOf(next, this.#untaken);
    this.#untaken = this.#untaken.filter((call) => call !== clean);
    const change = this.mutant && clean && changeOf(this.mutant, clean, next.args);
    return change && { tool: next.tool, change };
  }

  noteCall(call: Call, wasChanged: boolean): void {
    if (this.mutant && (wasChanged || showsLoaded(this.mutant, call))) this.applied = true;
    // The tool ran and yet has no verdict. That fails `toHaveDispatched` whatever the mutant does.
    if (call.stages.executed && call.verdict === "unprobed") this.fault ??= call.explanation;
  }

  noteEnd(testId: string, hasFailed: boolean): void {
    this.#endedTests.add(testId);
    this.objected ||= hasFailed;
  }
}

function changeOf(mutant: Mutant, clean: CleanCall, args: CleanCall["args"]): CallChange | undefined {
  if (actsAtLoad(mutant) || !changes(mutant, clean)) return undefined;
  if (mutant.kind !== "plausible-success") return mutant;
  // With no answer to replay this would be `result-lost`, which any probe catches.
  return clean.result === undefined
    ? undefined
    : { kind: mutant.kind, result: replayed(clean.result, clean.args, args) };
}

/** Whether the host, with the plugin loaded, lacked a tool for the reason that the mutant gives it. */
function showsLoaded({ kind, plugin, tool }: Mutant, call: Call): boolean {
  const { registered, declared, executed } = call.stages;
  if (executed || registered === null) return false;
  if (kind === "registration-dropped") return call.tool === tool && !registered;
  // An undeclared name takes the other tools of its factory along, and the probe may stop at one of those.
  return kind === "name-undeclared" && (call.tool === tool ? !declared : call.plugin === plugin);
}
