/** Mutants that the host meets when it loads a plugin. The tap makes all others during one call. */
export type LoadKind = "name-undeclared" | "registration-dropped";

export type Mutant = { plugin: string; tool: string } & (
  | { kind: LoadKind }
  | { kind: "arguments-emptied" | "arguments-shifted" | "result-lost" | "exception-thrown" }
  | { kind: "plausible-success" }
  | { kind: "parameter-dropped"; parameter: string }
);

export function actsAtLoad(mutant: Mutant): mutant is Mutant & { kind: LoadKind } {
  return mutant.kind === "name-undeclared" || mutant.kind === "registration-dropped";
}

/** As reports and excuses have it. It is unique within a tool. */
export function nameOf(mutant: Mutant): string {
  return mutant.kind === "parameter-dropped" ? `${mutant.kind}:${mutant.parameter}` : mutant.kind;
}

const ASSERT_DISPATCH = "assert  expect(call).toHaveDispatched()";
const ASSERT_ARGUMENTS = "assert an answer or an effect that only the arguments that were sent can produce";

const wordings = {
  "name-undeclared": { bug: "The tool's name is missing from contracts.tools", missing: ASSERT_DISPATCH },
  "registration-dropped": { bug: "The plugin does not register the tool", missing: ASSERT_DISPATCH },
  "arguments-emptied": { bug: "The tool gets {} for its arguments", missing: ASSERT_ARGUMENTS },
  "arguments-shifted": { bug: "The tool gets the call's id in place of its arguments", missing: ASSERT_ARGUMENTS },
  "plausible-success": {
    bug: "The tool does not run, and its answer from the clean run is replayed with this call's arguments",
    missing:
      "assert the tool's effect, or that its answer (call.result, call.json) holds data that is new in each run of the test and is not in its arguments; " +
      "what an earlier run left behind proves nothing",
  },
  "result-lost": { bug: "The tool runs, and returns nothing", missing: `${ASSERT_DISPATCH}  and the answer` },
  "exception-thrown": { bug: "The tool throws", missing: ASSERT_DISPATCH },
};

/** The bug in words, and the assertion that a probe lacks if it passes all the same. */
export function wordingOf(mutant: Mutant): { bug: string; missing: string } {
  if (mutant.kind !== "parameter-dropped") return wordings[mutant.kind];
  return {
    bug: `The tool does not get "${mutant.parameter}"`,
    missing: `send a "${mutant.parameter}" that is not its default, and assert what that changes in the answer or the effect`,
  };
}
