// When a call starts, and what time it finds.
import { setTimeout as pause } from "node:timers/promises";
import { options } from "./channel.ts";
import { workNow } from "./copies.ts";
import { patch } from "./patch.ts";

/** A host that runs one conversation at a time never brings the second call. */
const MEETING_MS = 5000;

const waiting = new Map<string, () => void>();
const latest = new Map<string, Promise<unknown>>();
let waitedInVain = false;

/** Starts a call now, or with the other conversation's call to its tool, or after the plugin's calls before it. */
export function whenDue(
  { instance, tool, signal, overlaps }: { instance: string; tool: string; signal: unknown; overlaps?: boolean },
  start: () => unknown,
): unknown {
  if (overlaps) return waitedInVain ? start() : meet(`${instance} ${tool}`).then(start);
  if (!options.inOrder) return start();
  const turn = signal instanceof AbortSignal ? signal : new AbortController().signal;
  const before = latest.get(instance);
  return new Promise((resolve) => {
    const untilOver = async (): Promise<unknown> => {
      await before;
      const result = Promise.resolve().then(() => (turn.throwIfAborted(), start()));
      resolve(result);
      // A call that never settles must not hold up the others for ever.
      return Promise.race([
        Promise.allSettled([result]),
        pause(options.handlers?.timeoutMs, undefined, { ref: false }),
      ]);
    };
    latest.set(instance, untilOver());
  });
}

function meet(key: string): Promise<void> {
  return new Promise((resolve) => {
    const other = waiting.get(key);
    if (other) return (other(), resolve());
    const go = (): void => (waiting.delete(key), clearInterval(timer), resolve());
    // Only idle time counts, since the other conversation is prepared on this same thread.
    const idleAtStart = performance.nodeTiming.idleTime;
    const timer = setInterval(() => {
      waitedInVain ||= performance.nodeTiming.idleTime - idleAtStart > MEETING_MS;
      if (waitedInVain) go();
    }, MEETING_MS / 10);
    waiting.set(key, go);
  });
}

export function shiftClock(shiftMs: number): void {
  patch(Date, "now", (now) => (now() as number) + (workNow() ? shiftMs : 0));
  globalThis.Date = new Proxy(Date, {
    construct: (target, args, derived) =>
      Reflect.construct(target, args.length > 0 ? args : [Date.now()], derived) as Date,
    apply: () => new Date().toString(),
  });
  Date.prototype.constructor = Date;
}
