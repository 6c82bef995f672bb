import { syncBuiltinESMExports } from "node:module";
import { fileURLToPath } from "node:url";
import threads, { type WorkerOptions } from "node:worker_threads";
import { options } from "./channel.ts";
import { workBehind, workNow } from "./copies.ts";
import { isUnderTest, optionsForDescendant, withNodeOption } from "./descendants.ts";
import { PRELOAD_VARIABLE } from "./events.ts";
import { callerFrame, isHostOrNode } from "./frames.ts";
import { untrack } from "./tracking.ts";

const GUARDS = new URL("guards.js", import.meta.url);
/** A worker made from text ignores `--import`. An MCP server may run on a Node that cannot require a module. */
const [FLAG, TARGET] = Reflect.get(process.features, "require_module")
  ? ["--require", fileURLToPath(GUARDS)]
  : ["--import", GUARDS.href];

/** A worker of the code under test gets the guards, however it is made. */
export function guardWorkers(): void {
  threads.Worker = new Proxy(threads.Worker, {
    construct(target, [script, given]: [unknown, WorkerOptions | undefined], derived) {
      const [work, caller] = [workNow() ?? workBehind(new Error()), callerFrame()];
      // The host may start a worker during a call, and keep it for others.
      const isOwn = isUnderTest(work) && (!work || (caller && !isHostOrNode(caller)));
      threads.setEnvironmentData(PRELOAD_VARIABLE, isOwn ? optionsForDescendant() : options);
      // Cloning refuses the tap's proxies.
      const plain = given?.workerData ? { ...given, workerData: untrack(given.workerData) } : given;
      const settings = plain && isUnderTest(work) ? guarded(plain) : plain;
      return Reflect.construct(target, [script, settings], derived) as object;
    },
  });
  syncBuiltinESMExports();
}

/** With none of these three options, a worker inherits the preload. */
function guarded(given: WorkerOptions): WorkerOptions {
  const { env, execArgv } = given;
  if (typeof env === "object" && env !== null) {
    const NODE_OPTIONS = withNodeOption(env.NODE_OPTIONS, `${FLAG}=${JSON.stringify(TARGET)}`);
    return { ...given, env: { ...env, NODE_OPTIONS } };
  }
  return given.eval || execArgv ? { ...given, execArgv: [FLAG, TARGET, ...(execArgv ?? [])] } : given;
}
