// Node loads this before the gateway, and before each of its workers and Node children.
import { isMainThread } from "node:worker_threads";
import { options } from "./channel.ts";
import { guardNetwork } from "./guard.ts";

if (options) {
  guardNetwork(options);
  if (isMainThread && process.ppid === options.kitPid) await (await import("./tap.ts")).installTap();
  else if (options.onlyNode) (await import("./programs.ts")).guardPrograms();
}
