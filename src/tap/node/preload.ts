// Node loads this before the gateway, and before each of its workers and Node children.
import { isMainThread } from "node:worker_threads";
import { options } from "./channel.ts";
// oxlint-disable-next-line import/no-unassigned-import
import "./guards.ts";

if (options && isMainThread && process.ppid === options.kitPid) await (await import("./tap.ts")).installTap();
