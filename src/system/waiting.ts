import { setTimeout as pause } from "node:timers/promises";

/** Asks until the condition holds, and tells whether it did in time. An error from the condition ends the wait. */
export async function waitUntil(
  condition: () => boolean | Promise<boolean>,
  { deadlineMs, intervalMs = 50 }: { deadlineMs: number; intervalMs?: number },
): Promise<boolean> {
  const deadline = performance.now() + deadlineMs;
  while (!(await condition())) {
    if (performance.now() >= deadline) return false;
    await pause(intervalMs);
  }
  return true;
}

/** The result of some work, or nothing once `performance.now()` has passed the deadline. */
export function before<Result>(deadline: number, work: Promise<Result>): Promise<Result | undefined> {
  let timer: NodeJS.Timeout;
  const late = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), Math.min(Math.max(deadline - performance.now(), 0), 2 ** 31 - 1));
  });
  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}

export type Queue = <Result>(job: () => Promise<Result>) => Promise<Result>;

/** Runs jobs one at a time, in the order given. */
export function createQueue(): Queue {
  let last: Promise<unknown> = Promise.resolve();
  return (job) => {
    const result = last.then(job);
    last = result.catch(() => undefined);
    return result;
  };
}
