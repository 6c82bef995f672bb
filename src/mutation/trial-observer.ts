import type { CallChange, MutantOrder } from "../evidence/mutant.ts";
import type { Call } from "../playwright/protocol.ts";
import { quoted } from "../system/values.ts";
import type { Outcome, Trial } from "./history.ts";
import { actsAtLoad, type Mutant } from "./mutant.ts";
import { changes, type CleanCall, type Probe } from "./probes.ts";
import { replayed } from "./replay.ts";
import type { RoundRecord } from "./playwright.ts";

/** Follows one trial: says which of its calls the tap is to change, and judges it by what the kit saw. */
export class TrialObserver implements Trial {
  readonly probe: Probe;
  readonly mutant: Mutant | undefined;
  /** The mutant really changed a call. */
  applied = false;
  /** A test had failed when its fixtures were torn down, which is before `afterAll` hooks run. */
  objected = false;
  /** How the kit failed the probe. */
  fault: string | undefined;
  /** The clean run's calls for which none of this trial has stood yet. */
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
    const ofTool = this.#untaken.filter(({ tool }) => tool === next.tool);
    // Calls made at once arrive in any order, so the same request comes before the same place.
    const clean = ofTool.find(({ request }) => request === next.request) ?? ofTool[0];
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

  outcomeIn({ tests, errors }: RoundRecord): Outcome {
    const { probe, mutant, applied, objected, fault } = this;
    const own = tests.filter(({ id }) => probe.testIds.includes(id));
    const failed = own.find(({ status }) => status !== "passed" && status !== "skipped");
    const spoilt = (detail: string): Outcome => ({ kind: "void", detail });
    if (fault !== undefined) return spoilt(`The kit failed: ${fault}`);
    if (!failed && !own.some(({ status }) => status === "passed"))
      return spoilt(["It did not run.", ...errors].join(" "));
    if (mutant && !applied) {
      const why = failed?.error ? ` It failed with: ${failed.error.message}` : "";
      return spoilt(`It made no call to ${quoted([mutant.tool])} that the mutant changed.${why}`);
    }
    if (!failed) return { kind: "passed" };
    // Time-outs, dead workers and the runner's errors have no place in the test's code.
    if (failed.status !== "failed" || !failed.error?.hasLocation)
      return spoilt(`It ended with no failed assertion: ${failed.error?.message ?? failed.status}`);
    // Playwright charges a shared hook's error to one test, whichever test's mutant caused it.
    return objected
      ? { kind: "failed", detail: failed.error.message }
      : spoilt(`It failed outside the test itself, as in an afterAll hook: ${failed.error.message}`);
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
