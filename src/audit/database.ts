import { cp } from "node:fs/promises";
import { join } from "node:path";
import pg from "pg";
import { cached } from "../system/cache.ts";
import { KitError, messageOf } from "../system/errors.ts";
import { hostAndPort } from "../system/http.ts";
import { freePort } from "../system/free-port.ts";
import { builtFile, packageFacts } from "../system/package.ts";
import { runOrFail, type StartedProcess, startProcess } from "../system/processes.ts";
import { say, step } from "../system/progress.ts";
import { type AuditLog, openAuditLog } from "./log.ts";

export interface Database {
  /** Known at once, so that the gateway can boot while the embedded server does. */
  url: string;
  /** `host:port` or the path of a socket, for the network guard. */
  address: string;
  log: AuditLog;
  ready: Promise<void>;
  /** An error that names the database and what became of it. */
  explain(error: unknown): KitError;
  /** Throws if a server that the kit started has ended. Any other shows that by failing a query. */
  assertRunning(): void;
  stop(): Promise<void>;
}

const START_DEADLINE_MS = 120_000;
/** A run sends a few small queries, which do not repay the memory and time of the optimising compiler. */
const SERVER = ["--liftoff-only", builtFile("audit/embedded-server.js")];

/** A server that the user named. It is checked before anything else starts. */
export async function connectDatabase(url: string): Promise<Database> {
  const log = openAuditLog(url);
  // A password stands before the host or in the query, and may itself hold "@" or "?".
  const where = url
    .replace(/[?&]\w*password=.*/s, "")
    .replace(/\/\/.*@/s, "//")
    .replace(/\?.*/s, "");
  const explain = (error: unknown): KitError =>
    new KitError(`The database at DATABASE_URL (${where}) cannot be used: ${messageOf(error)}`);
  try {
    await log.migrate();
  } catch (error) {
    await log.close();
    throw explain(error);
  }
  say(`The audit log goes to DATABASE_URL (${where}).`);
  const { host, port } = new pg.Client(url);
  return {
    url,
    address: host.startsWith("/") ? `${host}/.s.PGSQL.${port}` : hostAndPort(host, port),
    log,
    ready: Promise.resolve(),
    explain,
    assertRunning: () => undefined,
    stop: () => log.close(),
  };
}

export async function startEmbeddedDatabase(cache: string, scratch: string): Promise<Database> {
  const name = "The embedded Postgres";
  const fresh = await cached(cache, `postgres-${packageFacts.dependencies["@electric-sql/pglite"]}`, async (folder) => {
    await step("Creating the audit database", () =>
      runOrFail({ name, file: process.execPath, args: [...SERVER, join(folder, "data")] }),
    );
  });
  const port = await freePort();
  const url = `postgres://postgres@127.0.0.1:${port}/postgres?sslmode=disable`;
  const log = openAuditLog(url);
  const data = join(scratch, "postgres");
  let server: StartedProcess | undefined;
  const started = cp(join(fresh, "data"), data, { recursive: true }).then(
    () => (server = startProcess({ name, file: process.execPath, args: [...SERVER, data, String(port)] })),
    (error: unknown) => {
      throw new KitError(`${name} cannot be set up in ${scratch}: ${messageOf(error)}`);
    },
  );
  const ready = started.then(async (running) => {
    await running.waitUntil("listening", () => running.output.lines().includes("listening"), START_DEADLINE_MS);
    await log.migrate();
  });
  // Whoever needs the database awaits this later, and gets the error then.
  ready.catch(() => undefined);
  return {
    url,
    address: `127.0.0.1:${port}`,
    log,
    ready,
    explain(error) {
      const state = server?.ending()?.description ?? "does not answer";
      return new KitError(`${name} ${state} (${messageOf(error)}). Its last output:\n${server?.output.tail() ?? ""}`);
    },
    assertRunning: () => server?.assertRunning(),
    async stop() {
      await Promise.allSettled([started]);
      await log.close();
      await server?.stop();
    },
  };
}
