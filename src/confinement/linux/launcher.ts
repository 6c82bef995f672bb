// A process of its own, between the kit and a confined process. It ends as that process does, and takes with it all
// that the process has started, also when the kit is killed.
import { writeSync } from "node:fs";
import { constants } from "node:os";
import { setTimeout as pause, setImmediate as yieldToEvents } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { descendantsOf } from "../../system/sweep.ts";
import { type Launch, LAUNCH_VARIABLE } from "../policy.ts";

const PR_SET_CHILD_SUBREAPER = 36;
const WNOHANG = 1;
const NOT_YET = -1_000_000;
/** The longest that a signal, a look-up or the kit's end waits to be noticed. */
const ROUND_MS = 20;

const launch = JSON.parse(process.env[LAUNCH_VARIABLE] ?? "") as Launch;
const listener = new Int32Array(new SharedArrayBuffer(4)).fill(NOT_YET);
let child: number | undefined;

// Without `stdout` and `stderr`, Node would make the pipes non-blocking, for the child too.
new Worker(new URL("confined-thread.js", import.meta.url), {
  workerData: { launch, listener },
  stdout: true,
  stderr: true,
})
  .once("message", (pid: number) => (child = pid))
  .once("error", (error) => {
    writeSync(2, `${launch.file} could not be started (${error.message})\n`);
    process.exit(127);
  });

// Only now, so that both threads load at once.
const [{ call, callOrThrow }, { supervise }] = await Promise.all([import("./libc.ts"), import("./supervisor.ts")]);
callOrThrow("prctl", PR_SET_CHILD_SUBREAPER, 1);
for (const name of ["SIGTERM", "SIGINT", "SIGHUP"] as const)
  process.on(name, () => call("kill", child ?? process.pid, constants.signals[child ? name : "SIGKILL"]));
// A listener makes the signal interrupt the wait for a question.
process.on("SIGCHLD", () => undefined);

while (Atomics.load(listener, 0) === NOT_YET) await pause(1);
const answerFor = launch.isSupervised ? supervise(Atomics.load(listener, 0), launch) : undefined;
const status = new Int32Array(1);
for (;;) {
  answerFor?.(ROUND_MS);
  await (answerFor ? yieldToEvents() : pause(ROUND_MS));
  if (process.ppid !== launch.kitPid) end(constants.signals.SIGKILL);
  // Every orphan of the family becomes a child of this process.
  for (let ended; child && (ended = call("wait4", -1, status, WNOHANG)) !== 0;)
    if (ended === child || ended < 0) end(status[0] ?? 0);
}

function end(waitStatus: number): never {
  do for (const id of descendantsOf(process.pid)) call("kill", id, constants.signals.SIGKILL);
  while (call("wait4", -1) > 0);
  const signal = waitStatus & 0x7f;
  for (const name of Object.keys(constants.signals)) process.removeAllListeners(name);
  // Node would take SIGUSR1 as an order to open its debugger.
  if (signal !== 0 && signal !== constants.signals.SIGUSR1) call("kill", process.pid, signal);
  process.exit(signal === 0 ? waitStatus >> 8 : 128 + signal);
}
