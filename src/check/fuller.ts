// Where a call read a name that it was not sent, the same call with that name shows what its absence did.
import { isDeepStrictEqual } from "node:util";
import type { CallEvidence } from "../evidence/call.ts";
import type { JudgedCall } from "../rules/facts.ts";
import { requestWithGap } from "../rules/gaps.ts";
import type { JsonObject } from "../system/values.ts";

/** The arguments with which to repeat a call that read undeclared names, if that can settle its finding. */
export function fullerArguments({ findings, evidence: { args, fuller } }: JudgedCall): JsonObject | undefined {
  const names = findings.find((found) => found.args?.cause === "other-names")?.args?.names as string[] | undefined;
  return names && !fuller
    ? { ...args, ...Object.fromEntries(names.map((name) => [name, `probe-${name}`])) }
    : undefined;
}

/** The call with what its tool did in another, if that had the same arguments and more, and was run. */
export function beside(call: CallEvidence, other: CallEvidence | undefined): CallEvidence {
  const { reads, outcome } = other?.executions?.[0] ?? {};
  const isFuller =
    other &&
    sizeOf(call) < sizeOf(other) &&
    Object.entries(call.args).every(([name, value]) => isDeepStrictEqual(other.args[name], value));
  if (!isFuller || !reads || !outcome) return call;
  return {
    ...call,
    fuller: {
      reads,
      answer: outcome.kind === "threw" ? outcome.message : outcome.text || outcome.data,
      sentGap: requestWithGap({ call: other }) && true,
    },
  };
}

export function sizeOf({ args }: CallEvidence): number {
  return Object.keys(args).length;
}
