import { readIfThere } from "../../system/files.ts";
import type { CallRules, Execution } from "../../evidence/call.ts";
import { isObject } from "../../system/values.ts";
import { currentWork, nextRun, options, report } from "./channel.ts";
import { withoutRoots } from "./copies.ts";
import { describeError, describeResult } from "./describe.ts";
import type { Work } from "./events.ts";
import { watchMishaps } from "./mishaps.ts";
import { watchMisplacedReads } from "./misplaced-reads.ts";
import type { Method } from "./patch.ts";
import { finishRequests, requestsSentIn } from "./requests.ts";
import { exceededLimitMb } from "./size.ts";
import { beginAttempt } from "./stand-in/memory.ts";
import { whenDue } from "./timing.ts";
import { type Reads, track, untrack } from "./tracking.ts";
import { type Copy, rememberCall } from "./twins.ts";

/** The executor, reporting when it starts, what it reads and how it settles. */
export function tapExecutor(execute: Method, tool: string, copy: Copy): Method {
  const { instance } = copy.target;
  return new Proxy(execute, {
    apply(_execute, self, args: unknown[]) {
      // A tool that calls itself, to try again, is still on its one run.
      const outer = currentWork.getStore()?.call;
      if (outer?.callId === String(args[0])) return execute.apply(self, args);
      const orders = options.ordersFile ? readIfThere<CallRules>(options.ordersFile) : undefined;
      const start = (): unknown => runCall((given) => execute.apply(self, given), args, tool, copy, orders);
      return outer ? start() : whenDue({ instance, tool, signal: args[2], overlaps: orders?.overlaps }, start);
    },
  });
}

function runCall(
  execute: (args: unknown[]) => unknown,
  args: unknown[],
  tool: string,
  copy: Copy,
  orders?: CallRules,
): unknown {
  const { instance, plugin } = copy.target;
  const run = nextRun();
  const [callId, params, signal] = [String(args[0]), args[1], args[2]];
  const work: Work = {
    instance,
    plugin,
    call: { callId, tool, run, failsOn: orders?.failing?.[tool] },
  };
  const reads: Reads = { names: new Set(), everything: false };
  const endAttempt = beginAttempt(work, params, orders?.otherAnswers.includes(tool) ?? false);
  const endMisplacedReads = watchMisplacedReads(run, [callId, signal], isObject(params) ? Object.keys(params) : []);
  const endMishaps = watchMishaps(run, instance);
  const tracked = track(params, reads);
  let result: unknown;
  const noteAnswer = rememberCall(copy, tool, params);

  const settle = (outcome: NonNullable<Execution["outcome"]>, thrown?: unknown): void => {
    const otherAnswers = endAttempt(outcome.kind === "threw" ? outcome.message : outcome.text);
    const { caught, ...mishaps } = endMishaps({ thrown, returned: result, params: tracked });
    const wroteFile = work.call?.wroteFile === true;
    noteAnswer(outcome, { requests: requestsSentIn(run).length, wroteFile });
    finishRequests(run);
    const read = { reads: [...reads.names], readEverything: reads.everything, misplacedReads: endMisplacedReads() };
    report({
      kind: "settled",
      run,
      ...read,
      ...mishaps,
      wroteFile,
      caught: wroteFile ? [] : caught,
      otherAnswers,
      outcome,
    });
  };
  const returned = (value: unknown): unknown => {
    const plain = untrack(value);
    const limitMb = exceededLimitMb(plain);
    if (limitMb !== undefined) {
      settle({ ...describeResult(undefined), exceededLimitMb: limitMb });
      throw new Error(`dispatch-probe withheld a result of more than ${limitMb} MB.`);
    }
    const described = describeResult(plain);
    settle({ ...described, text: withoutRoots(described.text), data: withoutRoots(described.data) });
    return plain;
  };
  const threw = (error: unknown): never => {
    const described = describeError(error);
    settle({ ...described, message: withoutRoots(described.message) }, error);
    throw error;
  };

  report({ kind: "started", run, instance, plugin, tool, callId });
  try {
    result = currentWork.run(work, () => execute(args.with(1, tracked)));
  } catch (error) {
    threw(error);
  }
  if (typeof (result as PromiseLike<unknown> | undefined)?.then !== "function") return returned(result);
  report({ kind: "yielded", run });
  return Promise.resolve(result).then(returned, threw);
}
