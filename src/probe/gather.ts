import type { HookRow } from "../audit/log.ts";
import type { AuditRow, CallEvidence } from "../evidence/call.ts";
import type { TurnRecord } from "../model/script.ts";
import { isSameCall } from "../openclaw/call-ids.ts";
import { askRecorder } from "../openclaw/client.ts";
import type { Stack } from "../stack/stack.ts";
import { KitError, messageOf } from "../system/errors.ts";
import { quoted, unique } from "../system/values.ts";
import { waitUntil } from "../system/waiting.ts";
import { noteFirings } from "./repeated-hooks.ts";
import { endOfGateway, type TurnEnd } from "./supervise.ts";
import { assertVitals } from "./vitals.ts";

type Circumstances = Pick<CallEvidence, "agent" | "form" | "invented"> & { end: TurnEnd };

/** The host does not wait for its after-call hooks, so one may fire after the reply. */
const LATE_HOOK_MS = 10_000;

/** Joins the model's record, the tap's runs and the audit rows by call id. */
export async function gatherEvidence(
  stack: Stack,
  record: TurnRecord,
  circumstances: Circumstances,
): Promise<CallEvidence[]> {
  const { backing, gateway } = stack;
  if (circumstances.end.kind !== "replied") return join(stack, record, circumstances, { rows: [], hooks: [] });

  let audit = { rows: [] as AuditRow[], hooks: [] as HookRow[] };
  let calls: CallEvidence[] = [];
  const isAudited = async (): Promise<boolean> => {
    audit = await readAudit(stack);
    calls = join(stack, record, circumstances, audit);
    return !calls.some(missingHook);
  };
  await waitUntil(isAudited, { deadlineMs: LATE_HOOK_MS });
  const problem = problemWithHooks(calls);
  if (problem) throw new KitError(`${gateway.host.label} ${problem}`);
  noteFirings(stack, audit.hooks);
  backing.cursor.row = audit.rows.at(-1)?.id ?? backing.cursor.row;
  backing.cursor.hook = audit.hooks.at(-1)?.id ?? backing.cursor.hook;
  return calls;
}

function problemWithHooks(calls: CallEvidence[]): string | undefined {
  for (const [hook, consequence] of [
    ["after", "there is no audit row"],
    ["before", "with no tap there is no telling whose tool ran"],
  ]) {
    const tools = calls.filter((call) => missingHook(call) === hook).map(({ tool }) => tool);
    if (tools.length > 0)
      return `ran ${quoted(tools)}, but its ${hook}_tool_call hook did not fire within ${LATE_HOOK_MS / 1000} s, so ${consequence}.`;
  }
  for (const { tool, executions, hooks, audit } of calls) {
    if (!executions && hooks.before > 1)
      return `fired its hooks ${hooks.before} times for one call to ${tool}. With no tap, there is no telling how often the tool ran.`;
    if (executions?.length === 1 && audit.length > 1)
      return `ran ${quoted([tool])} once, but reported it under ${audit.length} ids, so the audit log has a row for each.`;
  }
  return undefined;
}

function missingHook({ audit, executions, hooks, model }: CallEvidence): "before" | "after" | undefined {
  const ran = executions
    ? executions.length > 0
    : hooks.before > 0 || (model.offered && model.result?.isHostError === false);
  if (ran && audit.length === 0) return "after";
  return !executions && hooks.before === 0 && audit[0]?.outcome === "success" ? "before" : undefined;
}

async function readAudit(stack: Stack): Promise<{ rows: AuditRow[]; hooks: HookRow[] }> {
  const { backing, gateway } = stack;
  const { runId, database, cursor } = backing;
  const { error } = await askRecorder(gateway, { action: "flush", runId }).catch(async (failure: unknown) => {
    const end = await endOfGateway(gateway, true);
    await assertVitals(stack);
    throw new KitError(end?.error ?? `The recorder in the gateway does not answer: ${messageOf(failure)}`);
  });
  try {
    const audit = {
      rows: await database.log.rows(runId, cursor.row),
      hooks: await database.log.hooks(runId, cursor.hook),
    };
    if (error) throw new Error(`the recorder could not write a row: ${error}`);
    return audit;
  } catch (failure) {
    throw database.explain(failure);
  }
}

function join(
  { gateway: { tap } }: Stack,
  record: TurnRecord,
  { end, ...circumstances }: Circumstances,
  audit: { rows: AuditRow[]; hooks: HookRow[] },
): CallEvidence[] {
  const allRuns = tap?.runs();
  return record.calls.map(({ id, name, args, ...model }): CallEvidence => {
    const isOurs = (seen: { callId: string; tool: string }): boolean => isSameCall({ id, name }, seen);
    const runs = allRuns?.filter(isOurs);
    // Where the host made the id up, the tap's record of it keeps a late row of an aborted turn out.
    const isOurRow = (seen: { callId: string; tool: string }): boolean =>
      isOurs(seen) && (!runs?.length || runs.some(({ callId }) => callId === seen.callId));
    const hooks = audit.hooks.filter(isOurRow);
    return {
      ...circumstances,
      callId: id,
      tool: name,
      args,
      model,
      executions: runs?.map(({ plugin, reads, readEverything, misplacedReads, crashes, otherAnswers, outcome }) => ({
        plugin,
        reads,
        readEverything,
        misplacedReads,
        crashes,
        otherAnswers,
        outcome,
      })),
      hooks: {
        before: hooks.filter(({ hook }) => hook === "before").length,
        after: hooks.filter(({ hook }) => hook === "after").length,
      },
      audit: audit.rows.filter(({ callId, eventType }) => isOurRow({ callId, tool: eventType.slice("tool.".length) })),
      reply: end.kind === "replied" ? end.reply : undefined,
      disruption: disruptionOf(end, isOurs),
      requests: runs?.flatMap(({ requests }) => requests) ?? [],
      blockedPrograms: unique(runs?.flatMap(({ blockedPrograms }) => blockedPrograms) ?? []),
      blockedHosts: unique(runs?.flatMap(({ callId }) => tap?.blockedHosts(callId) ?? []) ?? []),
    };
  });
}

function disruptionOf(
  end: TurnEnd,
  isOurs: (seen: { callId: string; tool: string }) => boolean,
): CallEvidence["disruption"] {
  if (end.kind === "hung" && end.runs.some(isOurs)) return { kind: "hung", afterMs: end.afterMs };
  if (end.kind === "gateway-ended" && end.fatal?.work.call && isOurs(end.fatal.work.call))
    return { kind: "host-crashed", detail: end.fatal.detail, isWrongCode: end.fatal.isWrongCode };
  return undefined;
}
