import type { Cause } from "../evidence/cause.ts";
import type { Denial } from "../evidence/denial.ts";
import type { Args, Doubt, Place, Severity } from "./finding.ts";

/** What any rule may give beside its own particulars. */
export type Remarks = Place & Pick<Args, "doubt" | "denials">;

export interface Rule<Facts, Particulars = object> {
  severity: Severity;
  /** Gives the particulars of each finding that the facts show. */
  when(facts: Facts): (Particulars & Remarks) | (Particulars & Remarks)[] | undefined;
}

/** The causes that leave doubt, and so only warn. */
const DOUBTS: Partial<Record<Cause["kind"], Doubt>> = {
  "refused-once": "either-way",
  "not-for-prompt": "intended",
  "not-in-prompt": "intended",
  "fields-unread": "intended",
  "empty-reply": "intended",
  "text-not-passed-on": "intended",
  "empty-content": "intended",
  "only-binary": "intended",
  "only-by-parent": "intended",
  "given-up-here": "missing-setting",
  "spec-in-source": "only-in-source",
  overran: "slow-machine",
};

/** Gives the makers of rules over one kind of facts. */
export function rulesOver<Facts>(): Record<
  Severity,
  <Particulars>(when: Rule<Facts, Particulars>["when"]) => Rule<Facts, Particulars>
> {
  return { error: (when) => ({ severity: "error", when }), warning: (when) => ({ severity: "warning", when }) };
}

/** The first doubt whose condition holds. */
export function doubtIf(conditions: Partial<Record<Doubt, unknown>>): Doubt | undefined {
  return (Object.keys(conditions) as Doubt[]).find((doubt) => conditions[doubt]);
}

/** A denial is never the plugin's fault, and neither is what may follow from it. */
export function doubtOver(denials: Denial[] = []): Remarks {
  return denials.length > 0 ? { doubt: "denial", denials } : {};
}

export function because<Some extends Cause>(why: Some | undefined): (Remarks & { why: Some }) | undefined {
  return why && { why, doubt: DOUBTS[why.kind] };
}
