import { expect as base, type ExpectMatcherState, type MatcherReturnType } from "@playwright/test";
import type { Call, FiredHook, HandlerCall } from "./protocol.ts";
import { noteRejection } from "./rejections.ts";

/** Playwright's `expect`, with matchers for the calls that `probe` gives. */
export const expect = base.extend({
  /**
   * A tool was offered to the model, run once by its own plugin, audited as a success, and its result seen by the model.
   * The arguments must fit its schema. A command, route or method was run by its plugin, and its answer arrived.
   */
  toHaveDispatched(call: Call | HandlerCall): MatcherReturnType {
    return outcome(
      this,
      call,
      "to be dispatched",
      (sent) => sent.verdict === "dispatched" && (this.isNot || !("misfit" in sent)),
    );
  },

  /** A plugin's hook of this name ran because of the call, and did not fail. With `plugin`, it must be that plugin's. */
  toHaveFiredHook(call: Call | HandlerCall, name: string, plugin?: string): MatcherReturnType {
    const wanted = (hook: FiredHook): boolean => hook.name === name && (plugin ?? hook.plugin) === hook.plugin;
    const { hooks = [], seesHooks } = (call ?? {}) as Partial<Call>;
    if (seesHooks === false) throw new TypeError("The kit sees no hooks on gptme, an attached gateway or an app.");
    const failures = hooks.filter((hook) => wanted(hook) && hook.verdict === "broken");
    const fired = `It fired: ${hooks.map((hook) => `${hook.plugin} › ${hook.name}`).join(", ") || "no hook"}`;
    const explanation = failures.map((hook) => hook.explanation).join("\n") || fired;
    // A hook that failed has fired all the same, so `.not` must not pass for it.
    const holds = (): boolean => hooks.some(wanted) && (this.isNot || failures.length === 0);
    return outcome(this, call, `to fire the hook ${name}`, holds, explanation);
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
      ({ verdict, result, audit, stages }) =>
        verdict === "refused" && (audit?.outcome === "failure" || stages.audited === null) && matches(result),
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

function outcome<Sent extends Call | HandlerCall>(
  { isNot }: ExpectMatcherState,
  call: Sent,
  wanted: string,
  holds: (call: Sent) => boolean,
  explanation?: string,
): MatcherReturnType {
  // Thrown, because `.not` would turn a mere mismatch into a pass.
  if (typeof call?.explanation !== "string")
    throw new TypeError("This matcher takes the result of  await probe(…).  Is an await missing?");
  const pass = holds(call);
  const message = `Expected ${"tool" in call ? call.tool : call.sent} ${isNot ? "not " : ""}${wanted}.\n\n${explanation ?? call.explanation}`;
  if (pass === Boolean(isNot)) noteRejection(call, message);
  return { pass, message: () => message };
}
