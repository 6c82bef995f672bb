import type { CallEvidence } from "../../evidence/call.ts";
import type { HostFacts } from "../../evidence/host.ts";
import { quoted } from "../../system/values.ts";
import { type Finding, finding } from "../finding.ts";

export function checkDisruption(
  { tool, disruption }: Pick<CallEvidence, "tool" | "disruption">,
  { wording }: HostFacts,
  isOfServer = false,
): Finding | undefined {
  if (!disruption) return undefined;
  if (disruption.kind === "server-ended")
    return finding("tool-crashed", {
      message: `Calling ${quoted([tool])} ends its server: ${disruption.detail}`,
      fix: "catch the error, and answer with isError: true",
    });
  return disruption.kind === "hung"
    ? finding("tool-hung", {
        message: `${quoted([tool])} had not settled after ${disruption.afterMs / 1000} s, so ${isOfServer ? "the agent waits in vain" : "the agent's turn never ends"}.`,
        fix: "settle on every path, and time out what it waits for; if it is only slow, raise timeoutSeconds (or --timeout)",
      })
    : finding("host-crashed", {
        message: `Calling ${quoted([tool])} takes ${wording.process} down: ${disruption.detail}`,
        fix: wording.keepAlive.tool,
      });
}
