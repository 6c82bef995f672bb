import { createContext, Script } from "node:vm";
import { UnusableSchema } from "../../system/schema/schema.ts";

const script = new Script("work()");
const context = createContext({});

/** Runs synchronous `work`. Only `node:vm` can interrupt a stranger's pattern that backtracks without end. */
export function withDeadline<Result>(deadlineMs: number, work: () => Result): Result {
  context.work = work;
  try {
    return script.runInContext(context, { timeout: deadlineMs }) as Result;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    throw new UnusableSchema(`Checking values against the schema took more than ${deadlineMs} ms.`);
  } finally {
    context.work = undefined;
  }
}
