import type { HookRow } from "../../audit/log.ts";
import type { AuditRow } from "../../evidence/call.ts";
import { KitError, messageOf } from "../../system/errors.ts";
import { say } from "../../system/progress.ts";
import { quoted, shorten, unique } from "../../system/values.ts";
import { waitUntil } from "../../system/waiting.ts";
import type { TapReader } from "../../tap/node/reader.ts";
import {
  type HostCall,
  type HostEvidence,
  HostUnreachable,
  isSameCall,
  type ModelCall,
  type RunContext,
} from "../session.ts";
import { hostCall } from "./call-ids.ts";
import { askRecorder, type GatewayLink } from "./client.ts";

/** Tool Search checks a whole schema before a call. A direct call fails only on a pattern that does not compile. */
const SCHEMA_REJECTION = /^(?:Tool "[^"]*" has an invalid inputSchema[.|\s]*|(?=Invalid regular expression: ))(.*)/;

interface Audit {
  rows: AuditRow[];
  hooks: HookRow[];
}

type Observed = HostEvidence & { call: ModelCall };

/** The host does not wait for its after-call hooks, so one may fire after the reply. */
const LATE_HOOK_MS = 10_000;
const FIRINGS_REMEMBERED = 10_000;

/** What a run has read of its audit log, in whichever of its gateways. */
class Reading {
  lastRow = 0;
  lastHook = 0;
  readonly repeatedFor = new Set<string>();
  /** A second firing may come turns after the first. */
  readonly #recent = new Set<string>();

  note({ rows, hooks }: Audit): void {
    this.lastRow = rows.at(-1)?.id ?? this.lastRow;
    this.lastHook = hooks.at(-1)?.id ?? this.lastHook;
    for (const { callId, tool, hook } of hooks) {
      const firing = `${hook} ${tool} ${callId}`;
      if (this.#recent.has(firing)) this.repeatedFor.add(tool);
      const [oldest = ""] = this.#recent.add(firing);
      if (this.#recent.size > FIRINGS_REMEMBERED) this.#recent.delete(oldest);
    }
  }
}

const readings = new WeakMap<RunContext, Reading>();

export function hookCaveats({ run, label }: GatewayLink): string[] {
  const tools = [...(readings.get(run)?.repeatedFor ?? [])];
  if (tools.length === 0) return [];
  return [
    `${label} fired a tool hook more than once for one call to ${shorten(quoted(tools), 300)}. ` +
      "audit_log keeps one row a call, and audit_hooks has every firing.",
  ];
}

/** Joins the tap's runs and the audit rows to the model's calls, by call id. */
export async function observeCalls(
  gateway: GatewayLink,
  tap: TapReader | undefined,
  calls: ModelCall[],
  wasReplied: boolean,
  more: (call: ModelCall) => Partial<HostEvidence> | undefined = () => undefined,
): Promise<HostEvidence[]> {
  const reading = readings.get(gateway.run) ?? new Reading();
  readings.set(gateway.run, reading);
  let audit: Audit = { rows: [], hooks: [] };
  const joined = (): Observed[] => calls.map((call) => ({ call, ...join(call, tap, audit), ...more(call) }));
  if (wasReplied) {
    const isAudited = async (): Promise<boolean> => {
      audit = await readAudit(gateway, reading);
      return !joined().some(missingHook);
    };
    await waitUntil(isAudited, { deadlineMs: LATE_HOOK_MS });
    const problem = problemWithHooks(joined());
    if (problem) throw new KitError(`${gateway.label} ${problem}`);
    const isToldAlready = reading.repeatedFor.size > 0;
    reading.note(audit);
    if (!isToldAlready) hookCaveats(gateway).forEach(say);
  }
  return calls.map((call) => ({ ...join(call, tap, audit), ...more(call) }));
}

function problemWithHooks(observed: Observed[]): string | undefined {
  for (const [hook, consequence] of [
    ["after", "there is no audit row"],
    ["before", "with no tap there is no telling whose tool ran"],
  ]) {
    const tools = observed.filter((each) => missingHook(each) === hook).map(({ call }) => call.name);
    if (tools.length > 0)
      return `ran ${quoted(tools)}, but its ${hook}_tool_call hook did not fire within ${LATE_HOOK_MS / 1000} s, so ${consequence}.`;
  }
  for (const { call, executions, hooks, audit } of observed) {
    if (!executions && hooks.before > 1)
      return `fired its hooks ${hooks.before} times for one call to ${call.name}. With no tap, there is no telling how often the tool ran.`;
    if (executions?.length === 1 && audit.length > 1)
      return `ran ${quoted([call.name])} once, but reported it under ${audit.length} ids, so the audit log has a row for each.`;
  }
  return undefined;
}

function missingHook({ call, audit, executions, hooks }: Observed): "before" | "after" | undefined {
  const ran = executions
    ? executions.length > 0
    : hooks.before > 0 || (call.offered && call.result?.isHostError === false);
  if (ran && audit.length === 0) return "after";
  return !executions && hooks.before === 0 && audit[0]?.outcome === "success" ? "before" : undefined;
}

async function readAudit(gateway: GatewayLink, { lastRow, lastHook }: Reading): Promise<Audit> {
  const { runId, database, secrets } = gateway.run;
  const { error, entries = [] } = await askRecorder(gateway, { action: "flush", runId }).catch(
    async (failure: unknown) => {
      // An attached recorder waits for the database, so that is asked before the recorder is blamed.
      await database.log.rows(runId, lastRow);
      throw new HostUnreachable(`The recorder in the gateway does not answer: ${messageOf(failure)}`);
    },
  );
  // Code under test shares the recorder's process, and must not write another run's rows.
  for (const entry of entries) if (entry.runId === runId) await database.log.append(entry, secrets);
  const audit = { rows: await database.log.rows(runId, lastRow), hooks: await database.log.hooks(runId, lastHook) };
  if (error) throw new KitError(`The recorder in the gateway could not write a row: ${error}`);
  return audit;
}

function join(call: ModelCall, tap: TapReader | undefined, audit: Audit): HostEvidence {
  const runs = tap?.runs().filter((run) => isSameCall(call, hostCall(run)));
  // Where the host made the id up, the tap's record of it keeps a late row of an aborted turn out.
  const isOurRow = (seen: Required<HostCall>): boolean =>
    isSameCall(call, hostCall(seen)) && (!runs?.length || runs.some(({ callId }) => callId === seen.callId));
  const hooks = audit.hooks.filter(isOurRow);
  const complaint = call.result?.isHostError && !runs?.length ? call.result.text : "";
  return {
    schemaRejection: SCHEMA_REJECTION.exec(complaint)?.[1],
    executions: runs?.map(
      ({
        instance: _i,
        callId: _c,
        tool: _t,
        startedAt: _s,
        yielded: _y,
        requests: _r,
        blockedHosts: _b,
        number: _n,
        ...execution
      }) => execution,
    ),
    hooks: {
      before: hooks.filter(({ hook }) => hook === "before").length,
      after: hooks.filter(({ hook }) => hook === "after").length,
    },
    audit: audit.rows.filter(({ callId, eventType }) => isOurRow({ callId, tool: eventType.slice("tool.".length) })),
    requests: runs?.flatMap(({ requests }) => requests) ?? [],
    ...(runs?.[0] && tap?.denials().ofRun(runs[0].number)),
    blockedHosts: unique(runs?.flatMap(({ blockedHosts }) => blockedHosts) ?? []),
  };
}
