import type { Environment } from "../settings/environment.ts";
import { ownNewFolder } from "../system/ownership.ts";
import { say } from "../system/progress.ts";
import { startEmbedded } from "./embedded.ts";
import { type AuditLog, auditLogOn, type Postgres } from "./log.ts";
import { migrationSql } from "./schema.ts";

export interface Database {
  /** Its errors name the database and what became of it. */
  log: AuditLog;
  ready: Promise<unknown>;
  assertRunning(): void;
  stop(): Promise<void>;
}

const TIMEOUT_MS = 15_000;
/** For a run through an app, which keeps its own log. */
const NONE: Postgres = {
  query: async () => [],
  explain: (error) => error as Error,
  assertRunning() {},
  async close() {},
};

export async function openDatabase(
  { DISPATCH_PROBE_DATABASE_URL: url, DISPATCH_PROBE_CACHE: cache }: Environment,
  scratch: string,
  isNeeded = true,
): Promise<Database> {
  // Most runs have no server, and need not load its client.
  const server = url && isNeeded ? (await import("./server.ts")).connectServer(url, TIMEOUT_MS) : undefined;
  const postgres = server ?? (isNeeded ? await startEmbedded(cache, scratch, TIMEOUT_MS) : NONE);
  const direct = auditLogOn(postgres.query);

  // A read waits for the writes before it. One failure fails all that follows, so no lost row goes unnoticed.
  let last: Promise<unknown> = Promise.resolve();
  const inOrder = <Result>(job: () => Promise<Result>): Promise<Result> => {
    const result = last.then(() => job().catch((error: unknown) => Promise.reject(postgres.explain(error))));
    (last = result).catch(() => undefined);
    return result;
  };
  const log: AuditLog = {
    append: (entry, secrets) => inOrder(() => direct.append(entry, secrets)),
    rows: (runId, afterId) => inOrder(() => direct.rows(runId, afterId)),
    hooks: (runId, afterId) => inOrder(() => direct.hooks(runId, afterId)),
  };
  const ready = inOrder(() => postgres.query(migrationSql));

  const stop = async (): Promise<void> => {
    if (server) await Promise.allSettled([last]);
    await postgres.close();
  };
  if (server) {
    // The user's server is checked before anything else starts.
    await ready.catch((error: unknown) => stop().then(() => Promise.reject(error)));
    say(`The audit log goes to ${server.name}.`);
  }
  return { log, ready, assertRunning: () => postgres.assertRunning(), stop };
}

/** An embedded one for several runs in a row, since it takes as long to start as a coding agent does. */
export async function openShared(environment: Environment): Promise<Database | undefined> {
  return environment.DISPATCH_PROBE_DATABASE_URL ? undefined : openDatabase(environment, ownNewFolder().path);
}
