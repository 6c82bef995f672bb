import type { Verdict } from "../rules/finding.ts";
import { groupBy } from "../system/group-by.ts";
import type { Mutant } from "./mutant.ts";
import type { TestRecord } from "./playwright.ts";

export interface CleanCall {
  plugin: string | undefined;
  tool: string;
  /** What the test asked for, by which the same call is known in a later run. */
  request: string;
  args: Record<string, unknown>;
  verdict: Verdict;
  /** What the executor returned. */
  result: unknown;
}

/** What can carry one mutant in a round: a test, or a serial group of tests, as the clean run saw it. */
export interface Probe extends Pick<TestRecord, "title" | "location" | "sequence"> {
  testIds: string[];
  durationMs: number;
  calls: CleanCall[];
}

export function probesOf(tests: TestRecord[], callsOf: (testId: string) => CleanCall[]): Probe[] {
  const usable = tests.filter(({ isSetup }) => !isSetup);
  return groupBy(usable, ({ id, serialGroup }) => serialGroup ?? id).flatMap((members) => {
    const [first] = members;
    // A test that is meant to fail cannot show a mutant by failing.
    if (members.some(({ status }) => status !== "passed" && status !== "skipped")) return [];
    return {
      title: first.title,
      location: first.location,
      sequence: first.sequence,
      testIds: members.map(({ id }) => id),
      durationMs: members.reduce((sum, { durationMs }) => sum + durationMs, 0),
      calls: members.filter(({ status }) => status === "passed").flatMap(({ id }) => callsOf(id)),
    };
  });
}

/** Whether the mutant changes this call. */
export function changes(mutant: Mutant, { plugin, tool, args, verdict }: CleanCall): boolean {
  if (plugin !== mutant.plugin || tool !== mutant.tool || (verdict !== "dispatched" && verdict !== "refused"))
    return false;
  switch (mutant.kind) {
    case "arguments-emptied":
    case "arguments-shifted":
      return Object.keys(args).length > 0;
    case "parameter-dropped":
      return Object.hasOwn(args, mutant.parameter);
    // A probe that expects a refusal would object to any success, and so hide that nobody checks the effect.
    case "plausible-success":
    case "result-lost":
      return verdict === "dispatched";
    default:
      return true;
  }
}
