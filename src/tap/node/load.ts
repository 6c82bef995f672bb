import { performance } from "node:perf_hooks";
import { report } from "./channel.ts";

const INTERVAL_MS = 1000;
const BUSY_SHARE = 0.8;

/** Reports when the main thread begins and ceases to be kept busy, as by a call that floods the log. */
export function watchLoad(): void {
  let before = performance.eventLoopUtilization();
  let wasBusy = false;
  setInterval(() => {
    const now = performance.eventLoopUtilization();
    const isBusy = performance.eventLoopUtilization(now, before).utilization > BUSY_SHARE;
    if (isBusy !== wasBusy) report({ kind: "load", isBusy });
    [before, wasBusy] = [now, isBusy];
  }, INTERVAL_MS).unref();
}
