import type { Cause } from "../evidence/cause.ts";
import type { Doubt } from "./finding.ts";
import type { Remarks } from "./rule.ts";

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
  "spec-in-source": "only-in-source",
  overran: "slow-machine",
};

export function because<Some extends Cause>(why: Some | undefined): (Remarks & { why: Some }) | undefined {
  return why && { why, doubt: DOUBTS[why.kind] };
}
