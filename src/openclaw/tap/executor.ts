import type { Execution } from "../../evidence/call.ts";
import { currentWork, report } from "./channel.ts";
import { describeError, describeResult } from "./describe.ts";
import type { TapTarget } from "./events.ts";
import type { Method } from "./patch.ts";
import { exceededLimitMb } from "./size.ts";
import { type Reads, track, untrack } from "./tracking.ts";

let runs = 0;

/** The executor, reporting when it starts, what it reads and how it settles. */
export function tapExecutor(
  execute: Method,
  tool: string,
  { instance, plugin }: TapTarget,
  root: string | undefined,
): Method {
  return new Proxy(execute, {
    apply(_execute, self, args: unknown[]) {
      const callId = String(args[0]);
      // A tool that calls itself, to try again, is still on its one run.
      if (currentWork.getStore()?.call?.callId === callId) return execute.apply(self, args);

      const run = ++runs;
      const reads: Reads = { names: new Set(), everything: false };
      const settle = (outcome: Execution["outcome"]): void =>
        report({ kind: "settled", run, reads: [...reads.names], readEverything: reads.everything, outcome });
      const returned = (value: unknown): unknown => {
        const result = untrack(value);
        const limitMb = exceededLimitMb(result);
        if (limitMb !== undefined) {
          settle({ ...describeResult(undefined), exceededLimitMb: limitMb });
          throw new Error(`dispatch-probe withheld a result of more than ${limitMb} MB.`);
        }
        settle(describeResult(result));
        return result;
      };
      const threw = (error: unknown): never => {
        settle(describeError(error, root));
        throw error;
      };

      report({ kind: "started", run, instance, plugin, tool, callId });
      let result: unknown;
      try {
        result = currentWork.run({ instance, plugin, call: { callId, tool } }, () =>
          execute.apply(self, args.with(1, track(args[1], reads))),
        );
      } catch (error) {
        threw(error);
      }
      if (typeof (result as PromiseLike<unknown> | undefined)?.then !== "function") return returned(result);
      report({ kind: "yielded", run });
      return Promise.resolve(result).then(returned, threw);
    },
  });
}
