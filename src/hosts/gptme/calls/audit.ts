import type { AuditRow } from "../../../evidence/call.ts";
import { isSecretName, redactArguments, redactText, secretsIn } from "../../../evidence/secrets.ts";
import type { ModelCall, RunContext } from "../../session.ts";
import { CONTROL_TOOL } from "../facts.ts";
import type { TurnRecord } from "../process.ts";

const MAX_ERROR_LENGTH = 2000;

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
  const secrets = [...run.secrets, ...secretsIn(call.args, isSecretName)];
  const error = outcome?.kind === "threw" ? `${outcome.name}: ${outcome.message}` : undefined;
  if (hooks.length === 0) return [];
  try {
    for (const hook of hooks) await database.log.appendHook({ runId, callId: call.id, tool: call.name, hook });
    await database.log.append({
      runId,
      turnId: message.conversation,
      callId: call.id,
      agent: message.agent,
      plugin: first?.plugin ?? null,
      eventType: `tool.${call.name}`,
      // For a function, the hooks are those of ipython, which succeeds whatever the function raises.
      outcome:
        hooks.includes("after") && error === undefined && (first || call.name === CONTROL_TOOL) ? "success" : "failure",
      durationMs: first?.endedAt === undefined ? null : first.endedAt - first.startedAt,
      arguments: redactArguments(call.args, secrets),
      error: error === undefined ? null : redactText(error, secrets).slice(0, MAX_ERROR_LENGTH),
    });
    const rows = await database.log.rows(runId, cursors.get(database));
    cursors.set(database, rows.at(-1)?.id ?? 0);
    return rows.filter(({ callId }) => callId === call.id);
  } catch (failure) {
    throw database.explain(failure);
  }
}
