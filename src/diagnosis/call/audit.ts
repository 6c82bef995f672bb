import { quoted, shorten } from "../../system/values.ts";
import { type Finding, finding } from "../finding.ts";
import type { RanCall } from "./subject.ts";

export function checkAuditedOutcome({ call, answer, host, plugin }: RanCall): Finding | undefined {
  if (plugin.server || !host.wording.flagFailure || !answer.failed || call.audit[0]?.outcome !== "success")
    return undefined;
  return finding("failure-audited-as-success", {
    message: `${quoted([call.tool])} reported a failure (${shorten(answer.text, 120)}), but ${host.label} records the call as a success.`,
    fix: host.wording.flagFailure,
  });
}
