import { quoted } from "../system/values.ts";
import type { Outcome, Trial } from "./history.ts";
import type { RoundRecord } from "./round-files.ts";

/** What the kit itself saw of one probe in one round. */
export interface Witness {
  /** The mutant really changed a call. */
  applied: boolean;
  /** A test had failed when its fixtures were torn down, which is before `afterAll` hooks run. */
  objected: boolean;
  /** How the kit failed the probe. */
  fault?: string;
}

export function judgeTrial(
  { probe, mutant }: Trial,
  { applied, objected, fault }: Witness,
  { tests, errors }: Pick<RoundRecord, "tests" | "errors">,
): Outcome {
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
