import { AsyncLocalStorage } from "node:async_hooks";
import { appendFileSync } from "node:fs";
import { getEnvironmentData } from "node:worker_threads";
import type { Denial } from "../../evidence/denial.ts";
import { PRELOAD_VARIABLE, type PreloadOptions, TAP_FAILURE, type TapReport, type Work } from "./events.ts";

export const options = (getEnvironmentData(PRELOAD_VARIABLE) ??
  JSON.parse(process.env[PRELOAD_VARIABLE] ?? "null")) as PreloadOptions;

export const currentWork = new AsyncLocalStorage<Work>();

/** The real one: the tap later listens in on `process.kill`, and would report its own call. */
const kill = process.kill.bind(process);
/** The real one too, since the code under test may get a clock that is ahead. */
const { now } = Date;
const lastSent = new Map<string, string>();

let runs = 0;

/** A number for one run of a tool or a handler. */
export function nextRun(): number {
  return ++runs;
}

/** Synchronous, so that it is on disk even if the next statement ends the process. */
export function report(event: TapReport): void {
  try {
    appendFileSync(options.eventsFile, `${JSON.stringify({ at: now(), ...event })}\n`);
  } catch (error) {
    // Going on with evidence missing would get a healthy plugin accused.
    process.stderr.write(`${TAP_FAILURE} in ${options.eventsFile}: ${String(error)}\n`);
    kill(process.pid, "SIGKILL");
  }
}

export function reportDenial(denial: Denial, work: Work | undefined): void {
  // A child or a worker has no way to tell for which call it works.
  const by = options.isDescendant ? undefined : { instance: work?.instance, run: (work?.call ?? work?.handler)?.run };
  report({ kind: "denied", ...denial, by });
}

/** For facts that every turn would repeat. */
export function reportChange(subject: string, event: TapReport & { instance: string }): void {
  const key = `${event.instance} ${event.kind} ${subject}`;
  const json = JSON.stringify(event);
  if (lastSent.get(key) === json) return;
  lastSent.set(key, json);
  report(event);
}
