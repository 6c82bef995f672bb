import { cp } from "node:fs/promises";
import { join } from "node:path";
import { cached } from "../system/cache.ts";
import { KitError, messageOf, withLastOutput } from "../system/errors.ts";
import { builtFile, packageFacts } from "../system/package.ts";
import { runOrFail, type StartedProcess, startProcess } from "../system/processes.ts";
import { step } from "../system/progress.ts";
import type { Postgres } from "./log.ts";

type Answer = { rows: never[] } | { error: string };

const NAME = "The embedded Postgres";
const START_DEADLINE_MS = 120_000;
/** A run sends a few small queries, which do not repay the memory and time of the optimising compiler. */
const SERVER = ["--liftoff-only", builtFile("audit/embedded-server.js")];

/** Returns before it is up, so that the host can boot beside it. It takes one query at a time, and none after a failure. */
export async function startEmbedded(cache: string, scratch: string, timeoutMs: number): Promise<Postgres> {
  const fresh = await cached(cache, `postgres-${packageFacts.dependencies["@electric-sql/pglite"]}`, async (folder) => {
    await step("Creating the audit database", () =>
      runOrFail({ name: NAME, file: process.execPath, args: [...SERVER, join(folder, "data")] }),
    );
  });
  const data = join(scratch, "postgres");
  let server: StartedProcess | undefined;
  let settle: ((answer: Answer) => void) | undefined;
  const started = cp(join(fresh, "data"), data, { recursive: true }).then(() => {
    server = startProcess({ name: NAME, file: process.execPath, args: [...SERVER, data, "serve"], withChannel: "ipc" });
    void server.ended.then(() => settle?.({ error: "a query was cut off" }));
    return server.child.on("message", (answer: Answer) => settle?.(answer));
  });
  let deadlineMs = START_DEADLINE_MS;
  return {
    async query(sql, values) {
      const child = await started;
      if (server?.ending()) throw new Error("it takes no query");
      let timer: NodeJS.Timeout | undefined;
      const answer = await new Promise<Answer>((resolve) => {
        settle = resolve;
        timer = setTimeout(resolve, deadlineMs, { error: `no answer came within ${deadlineMs / 1000} s` });
        // If the channel is broken, the ending of the process says more.
        child.send({ sql, values }, () => undefined);
      }).finally(() => clearTimeout(timer));
      if ("error" in answer) throw new Error(answer.error);
      deadlineMs = timeoutMs;
      return answer.rows;
    },
    explain(error) {
      if (!server) return new KitError(`${NAME} cannot be set up in ${scratch}: ${messageOf(error)}`);
      const state = server.ending()?.description ?? "failed";
      return new KitError(withLastOutput(`${NAME} ${state} (${messageOf(error)}).`, server.output.tail()));
    },
    assertRunning: () => server?.assertRunning(),
    async close() {
      await Promise.allSettled([started]);
      await server?.stop();
    },
  };
}
