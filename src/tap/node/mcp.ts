// The tap in an MCP server, and in each Node process that starts it or that it starts.
import { existsSync } from "node:fs";
import { connect } from "node:net";
import { dirname, join } from "node:path";
import { eachLine } from "../../system/lines.ts";
import { ancestry, realPathOf } from "../../system/paths.ts";
import { currentWork, options, report } from "./channel.ts";
import { beginImport, endImport } from "./copies.ts";
import type { PreloadOptions, Work } from "./events.ts";
import { watchMishaps, watchPrinting } from "./mishaps.ts";
import { finishRequests, watchRequests } from "./requests.ts";
import { beginAttempt } from "./stand-in/memory.ts";
import { startStandIn } from "./stand-in/server.ts";
import { shiftClock } from "./timing.ts";
import { letTrackedValuesBeCloned } from "./tracking.ts";
import { watchVariables } from "./variables.ts";

/** Each ends the call that is under way, and may begin another. The tap answers with `idle`. */
export interface ServerOrder {
  /** How the call has ended. */
  ending?: { said: string; hasFailed: boolean };
  call?: { number: number; tool: string; args: unknown; otherAnswers: boolean; failsOn?: string };
}

/** `thrown` is the error over which the process is about to end. */
type Settle = (said: string, thrown?: unknown) => void;

/** Leaves room for the numbers of calls, so that no two processes report the same run. */
const RUNS_OF_PROCESS = 1e6;

let work: Work;

export async function tapServer({
  port,
  target,
  proxyVariables,
}: NonNullable<PreloadOptions["server"]>): Promise<void> {
  const { instance, plugin } = target;
  const background = (work = { instance, plugin });
  // One call passes at a time, so all that the process does is that call's, whatever loop or queue it went through.
  currentWork.getStore = () => work;
  for (const name of Object.keys(proxyVariables)) delete process.env[name];
  beginImport(target, ownFolder());
  endImport(instance);
  letTrackedValuesBeCloned();
  watchVariables();
  watchPrinting();
  watchRequests();
  if (options.clockShiftMs) shiftClock(options.clockShiftMs);
  if (options.standIn) await startStandIn();

  const kit = connect({ port, host: "127.0.0.1", noDelay: true }).unref();
  const sayIdle = (): unknown => kit.write('{"kind":"idle"}\n');
  let settle: Settle | undefined;
  process.on("uncaughtExceptionMonitor", (error) => {
    if (process.listenerCount("uncaughtException") === 0) settle?.("", error);
  });
  void eachLine(kit.once("connect", sayIdle), (line) => {
    const { ending, call } = JSON.parse(line) as ServerOrder;
    settle?.(ending?.said ?? "");
    work = background;
    settle = call && beginCall(call);
    sayIdle();
  });
}

function beginCall({ number, tool, args, otherAnswers, failsOn }: NonNullable<ServerOrder["call"]>): Settle {
  const { instance, plugin } = work;
  const call: Work["call"] = { callId: String(number), tool, run: process.pid * RUNS_OF_PROCESS + number, failsOn };
  const { run, callId } = call;
  work = { instance, plugin, call };
  report({ kind: "started", run, instance, plugin, tool, callId });
  const endAttempt = beginAttempt(work, args, otherAnswers);
  const endMishaps = watchMishaps(run, instance);
  return (said, thrown) => {
    const { caught, ...mishaps } = endMishaps({ thrown });
    // A server may keep its data beside its code, where it can write none here.
    if (!said.includes("ENOENT"))
      mishaps.crashes = mishaps.crashes.filter(({ kind, escaped }) => escaped || kind !== "missing-file");
    const seen = { ...mishaps, caught: call.wroteFile ? [] : caught, otherAnswers: endAttempt(said) };
    finishRequests(run);
    report({ kind: "settled", run, reads: [], readEverything: true, misplacedReads: [], ...seen });
  };
}

/** The package of the script that Node runs. */
function ownFolder(): string {
  const folder = dirname(realPathOf(process.argv[1] ?? "") ?? process.execPath);
  return ancestry(folder).find((path) => existsSync(join(path, "package.json"))) ?? folder;
}
