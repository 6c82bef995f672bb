// A process of its own: `embedded-server <data folder> [serve]`. Without `serve` it only creates the data folder.
// It has no port. The kit's statements come over Node's IPC channel, so nothing else can reach it.
import { PGlite } from "@electric-sql/pglite";
import { messageOf } from "../system/errors.ts";

/** By default Postgres sets 128 MB aside, which is far more than the rows of a run. */
const SMALL_BUFFERS = ["-c", "shared_buffers=2MB", "-c", "wal_buffers=64kB"];

const [folder, serve] = process.argv.slice(2);
const db = await PGlite.create(folder, { startParams: [...PGlite.defaultStartParams, ...SMALL_BUFFERS] });
if (serve) {
  process.on("message", ({ sql, values }: { sql: string; values?: unknown[] }) => {
    db.query(sql, values).then(
      ({ rows }) => process.send?.({ rows }),
      (error: unknown) => process.send?.({ error: messageOf(error) }),
    );
  });
} else await db.close();
