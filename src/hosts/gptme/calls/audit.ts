import type { Entry } from "../../../audit/inbox.ts";
import type { AuditRow } from "../../../evidence/call.ts";
import type { ModelCall, RunContext } from "../../session.ts";
import { CONTROL_TOOL } from "../facts.ts";
import type { TurnRecord } from "../process.ts";

/** The id of the last row that each run has read. */
const cursors = new WeakMap<RunContext["database"], number>();

/** Writes a row from gptme's own hooks, and reads it back. gptme fires its second hook only if nothing was raised. */
export async function audit(
  run: RunContext,
  call: ModelCall,
  { message, hooks, runs }: TurnRecord,
): Promise<AuditRow[]> {
  const { database, runId } = run;
  const [first] = runs;
  const outcome = first?.settled?.outcome;
  const error = outcome?.kind === "threw" ? `${outcome.name}: ${outcome.message}` : null;
  if (hooks.length === 0) return [];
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
  for (const [index, hook] of hooks.entries()) {
    const entry = { runId, callId: call.id, tool: call.name, hook };
    await database.log.append(index === hooks.length - 1 ? { ...entry, ending } : entry, run.secrets);
  }
  const rows = await database.log.rows(runId, cursors.get(database));
  cursors.set(database, rows.at(-1)?.id ?? 0);
  return rows.filter(({ callId }) => callId === call.id);
}
