import type { Entry } from "../../../audit/log.ts";
import type { AuditRow } from "../../../evidence/call.ts";
import type { ModelCall, RunContext } from "../../session.ts";
import { CONTROL_TOOL } from "../facts.ts";
import type { TurnRecord } from "../process.ts";

/** Writes a row from gptme's own hooks. gptme fires its second hook only if nothing was raised. */
export async function audit(
  run: RunContext,
  call: ModelCall,
  { message, hooks, runs }: TurnRecord,
): Promise<AuditRow[]> {
  const { database, runId } = run;
  const [first] = runs;
  const outcome = first?.settled?.outcome;
  const error = outcome?.kind === "threw" ? `${outcome.name}: ${outcome.message}` : null;
  const last = hooks.at(-1);
  if (!last) return [];
  // For a function, the hooks are those of ipython, which succeeds whatever the function raises.
  const hasSucceeded = hooks.includes("after") && error === null && (first || call.name === CONTROL_TOOL);
  const ending: Entry["ending"] = {
    turnId: message.conversation,
    agent: message.agent,
    plugin: first?.plugin ?? null,
    outcome: hasSucceeded ? "success" : "failure",
    durationMs: first?.endedAt === undefined ? null : first.endedAt - first.startedAt,
    arguments: call.args,
    error,
  };
  const entry = { runId, callId: call.id, tool: call.name };
  for (const hook of hooks.slice(0, -1)) await database.log.append({ ...entry, hook }, run.secrets);
  return database.log.append({ ...entry, hook: last, ending }, run.secrets);
}
