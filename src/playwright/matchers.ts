import { expect as base, type ExpectMatcherState, type MatcherReturnType } from "@playwright/test";
import type { Call } from "./protocol.ts";
import { noteRejection } from "./rejections.ts";

/** Playwright's `expect`, with matchers for the calls that `probe` gives. */
export const expect = base.extend({
  /** Offered to the model, run once by its own plugin, audited as a success, and its result seen by the model. */
  toHaveDispatched(call: Call): MatcherReturnType {
    return outcome(this, call, "to be dispatched", ({ verdict }) => verdict === "dispatched");
  },

  /** The tool ran and declined: the model got an error that matches, and the audit log has a failure. */
  toHaveBeenRefused(call: Call, error: RegExp | string = ""): MatcherReturnType {
    const matches = (text: string): boolean =>
      typeof error === "string" ? text.includes(error) : text.search(error) !== -1;
    const wanted = `to be refused${error ? ` with ${String(error)}` : ""}, and audited as a failure`;
    return outcome(
      this,
      call,
      wanted,
      ({ verdict, result, audit }) => verdict === "refused" && audit?.outcome === "failure" && matches(result),
    );
  },

  /** The plugin has the tool, but this agent was not offered it, and calling it anyway did not run it. */
  toHaveBeenDenied(call: Call): MatcherReturnType {
    return outcome(
      this,
      call,
      "to be denied",
      ({ plugin, stages }) =>
        plugin !== undefined && stages.registered !== false && !stages.offered && !stages.executed,
    );
  },
});

function outcome(
  { isNot }: ExpectMatcherState,
  call: Call,
  wanted: string,
  holds: (call: Call) => boolean,
): MatcherReturnType {
  // Thrown, because `.not` would turn a mere mismatch into a pass.
  if (typeof call?.explanation !== "string")
    throw new TypeError("This matcher takes the result of  await probe(…).  Is an await missing?");
  const pass = holds(call);
  const message = `Expected ${call.tool} ${isNot ? "not " : ""}${wanted}.\n\n${call.explanation}`;
  if (pass === Boolean(isNot)) noteRejection(call, message);
  return { pass, message: () => message };
}
