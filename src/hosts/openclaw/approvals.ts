import { z } from "zod";
import type { CallEvidence } from "../../evidence/call.ts";
import type { GatewayAddress } from "./client.ts";
import { connect } from "./rpc.ts";

export type Decisions = Map<string, NonNullable<CallEvidence["approval"]>>;

const requested = z.object({
  id: z.string(),
  request: z.object({ toolName: z.string(), allowedDecisions: z.array(z.string()).nullish() }),
});

/**
 * Answers, as an operator would, the approvals that plugins' hooks ask for during a turn: those for the `granted` tools
 * with yes, the rest with no. Each goes into `decisions`, by tool. A host that takes no such client denies them all by itself.
 */
export async function withApprovals<Result>(
  gateway: GatewayAddress,
  granted: string[],
  decisions: Decisions,
  turn: () => Promise<Result>,
): Promise<Result> {
  const connection = await connect(gateway, ["approvals"]);
  if ("message" in connection) return await turn();
  const answerAll = async (): Promise<void> => {
    for await (const { event, payload } of connection.frames) {
      if (event !== "plugin.approval.requested") continue;
      const { id, request } = requested.parse(payload);
      const isGranted = granted.includes(request.toolName);
      const yes = request.allowedDecisions?.includes("allow-once") === false ? "allow-always" : "allow-once";
      decisions.set(request.toolName, isGranted ? "granted" : "denied");
      connection.send("plugin.approval.resolve", { id, decision: isGranted ? yes : "deny" });
    }
  };
  // The turn finds out for itself if the gateway has gone.
  answerAll().catch(() => connection.close());
  try {
    return await turn();
  } finally {
    connection.close();
  }
}
