import pg from "pg";
import { KitError, messageOf } from "../system/errors.ts";
import type { Postgres } from "./log.ts";

/** A Postgres server of the user's. The first query connects to it. A `timeoutMs` of 0 is none. */
export function connectServer(url: string, timeoutMs: number): Postgres & { name: string } {
  // A password stands before the host or in the query, and may itself hold "@" or "?".
  const where = url
    .replace(/[?&]\w*password=.*/s, "")
    .replace(/\/\/.*@/s, "//")
    .replace(/\?.*/s, "");
  const name = `DISPATCH_PROBE_DATABASE_URL (${where})`;
  const pool = new pg.Pool({
    connectionString: withSslModesOfPsql(url),
    max: 1,
    idleTimeoutMillis: 0,
    allowExitOnIdle: true,
    connectionTimeoutMillis: timeoutMs,
    query_timeout: timeoutMs,
  });
  // An idle connection that breaks is replaced, and the next query reports a server that is really gone.
  pool.on("error", () => undefined);
  return {
    name,
    async query(sql, values) {
      // Prisma's parameter. pg ignores it, so the tables would be made in another schema than the one that was meant.
      if (/[?&]schema=/.test(url))
        throw new Error("Postgres has no parameter schema. To choose one, write options=-csearch_path%3D<schema>.");
      return (await pool.query(sql, values)).rows;
    },
    explain: (error) => new KitError(`The database at ${name} cannot be used: ${messageOf(error)}`),
    assertRunning: () => undefined,
    close: () => pool.end(),
  };
}

/** By itself pg takes each of these modes for verify-full, and so refuses servers that psql accepts. */
export function withSslModesOfPsql(url: string): string {
  return url.replace(/(?<=[?&])sslmode=(prefer|require|verify-ca)/, "uselibpqcompat=true&$&");
}
