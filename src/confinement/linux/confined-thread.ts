// A thread of the launcher. Landlock and seccomp hold for one thread and all that it starts, so this one confines
// itself, starts the process and ends, while the launcher's main thread stays free.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { parentPort, workerData } from "node:worker_threads";
import type { Launch } from "../policy.ts";
import { startFar } from "./far-code.ts";
import { filterCalls } from "./filter.ts";
import { restrictFiles } from "./landlock.ts";
import { callOrThrow } from "./libc.ts";

const PR_SET_NO_NEW_PRIVS = 38;
const CAPABILITIES_VERSION = 0x20080522;
/** CAP_CHOWN, CAP_DAC_OVERRIDE and CAP_FOWNER: root may still use other users' files, where Landlock lets it. */
const KEPT_CAPABILITIES = 0b1011;

const { launch, listener } = workerData as { launch: Launch; listener: Int32Array };

callOrThrow("prctl", PR_SET_NO_NEW_PRIVS, 1);
dropCapabilities();
restrictFiles(launch.policy, launch.abi);
const descriptor = filterCalls(launch);
if (descriptor < 0 && launch.isSupervised) throw new Error(`seccomp gave no listener (errno ${-descriptor}).`);
// A message might open a file, and would wait for an answer that nobody can give yet.
Atomics.store(listener, 0, descriptor);
Atomics.notify(listener, 0);

const stdio = Array.from({ length: launch.descriptors }, (_, index) => index);
const start = (): ChildProcess => spawn(launch.file, launch.args, { env: launch.env, stdio });
const child = launch.policy.reportsOwnReads ? startFar(start) : start();
if (child.pid === undefined) await once(child, "spawn");
parentPort?.postMessage(child.pid);
process.exit();

function dropCapabilities(): void {
  const [header, sets] = [new Int32Array([CAPABILITIES_VERSION, 0]), new Int32Array(6)];
  callOrThrow("capget", header, sets);
  const kept = (sets[0] ?? 0) & KEPT_CAPABILITIES;
  callOrThrow("capset", header, new Int32Array([kept, kept, 0, 0, 0, 0]));
}
