import type { AuditRow } from "../evidence/call.ts";
import { redactArguments, redactText, type Secrets } from "../evidence/secrets.ts";
import type { KitError } from "../system/errors.ts";

/** What one firing of a hook adds. It may still hold secrets. */
export interface Entry extends Pick<AuditRow, "runId" | "callId"> {
  tool: string;
  hook: "before" | "after";
  /** How the call ended, once it has. */
  ending?: Omit<AuditRow, "id" | "runId" | "callId" | "eventType">;
}

export type HookRow = { id: number } & Omit<Entry, "ending">;

export interface AuditLog {
  /** Gives the row that it has added. A call that already has one keeps it; the second hook shows in `audit_hooks`. */
  append(entry: Entry, secrets: Secrets): Promise<AuditRow[]>;
  rows(runId: string, afterId?: number): Promise<AuditRow[]>;
  hooks(runId: string, afterId?: number): Promise<HookRow[]>;
}

/** Runs one statement, and gives its rows. */
export type Query = <Row>(sql: string, values?: unknown[]) => Promise<Row[]>;

/** The embedded server, or one of the user's. */
export interface Postgres {
  query: Query;
  /** An error that names the database and what became of it. */
  explain(error: unknown): KitError;
  /** Throws if a server that the kit started has ended. Any other shows that by failing a query. */
  assertRunning(): void;
  close(): Promise<void>;
}

const MAX_ERROR_LENGTH = 2000;
const ROW = `id::float8, run_id AS "runId", turn_id AS "turnId", call_id AS "callId", agent, plugin,
  event_type AS "eventType", outcome, duration_ms AS "durationMs", arguments, error`;

export function auditLogOn(query: Query): AuditLog {
  const insert = (sql: string, values: unknown[]): Promise<AuditRow[]> =>
    query(
      sql,
      values.map((value) => (typeof value === "string" ? value.replaceAll("\0", "\uFFFD") : value)),
    );
  return {
    async append({ runId, callId, tool, hook, ending }, secrets) {
      const firing = [runId, callId, tool, hook];
      await insert("INSERT INTO audit_hooks (run_id, call_id, tool, hook) VALUES ($1, $2, $3, $4)", firing);
      if (!ending) return [];
      const { turnId, agent, plugin, outcome, durationMs } = ending;
      const args = readableJson(redactArguments(ending.arguments, secrets));
      const error = ending.error && redactText(ending.error, secrets).slice(0, MAX_ERROR_LENGTH);
      return insert(
        `INSERT INTO audit_log (run_id, call_id, turn_id, agent, plugin, event_type, outcome, duration_ms, arguments, error)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT (run_id, turn_id, call_id) DO NOTHING RETURNING ${ROW}`,
        [runId, callId, turnId, agent, plugin, `tool.${tool}`, outcome, durationMs, args, error],
      );
    },
    rows: (runId, afterId = 0) =>
      query(`SELECT ${ROW} FROM audit_log WHERE run_id = $1 AND id > $2 ORDER BY 1`, [runId, afterId]),
    hooks: (runId, afterId = 0) =>
      query(
        `SELECT id::float8, run_id AS "runId", call_id AS "callId", tool, hook
         FROM audit_hooks WHERE run_id = $1 AND id > $2 ORDER BY 1`,
        [runId, afterId],
      ),
  };
}

/** Postgres has no text for NUL or half a surrogate pair. It stores their escapes, and then fails each `->>` on the row. */
function readableJson(value: unknown): string {
  return JSON.stringify(value).replaceAll(
    /(\\\\)|\\u(?:0000|d[89a-f]..)/g,
    (_escape, backslash?: string) => backslash ?? "\uFFFD",
  );
}
