import { isConnected } from "./client.ts";
import { KitError, UsageError } from "../../system/errors.ts";
import { before, waitUntil } from "../../system/waiting.ts";

export interface StabilityOptions {
  /** How long the gateway must stay connected without a drop. Default: 30 s. */
  windowMs?: number;
  /** How long to wait in all. Default: 90 s. */
  deadlineMs?: number;
  /** Told of each drop, which starts the window again. */
  onDrop?: () => void;
}

const POLL_MS = 250;

/**
 * Waits until the gateway has been connected (ready, and accepting the token) for a whole window. A gateway can answer
 * once and then restart to apply its config, so one good answer proves little.
 * An error from `assertRunning` ends the wait at once.
 *
 * @example
 * await waitForOpenClawStable({ url: "http://127.0.0.1:18789", token }, { windowMs: 10_000 });
 */
export function waitForOpenClawStable(
  gateway: { url: string; token: string; assertRunning?(): void },
  options: StabilityOptions = {},
): Promise<void> {
  const isReady = async (): Promise<true | string> =>
    (await isConnected(gateway)) || "It was not both ready and accepting the token";
  return waitForWindow(`The gateway at ${gateway.url}`, isReady, () => gateway.assertRunning?.(), options);
}

/** `isReady` gives `true`, or why not. */
export async function waitForWindow(
  name: string,
  isReady: () => Promise<true | string>,
  assertRunning: () => void,
  { windowMs = 30_000, deadlineMs = 90_000, onDrop }: StabilityOptions,
): Promise<void> {
  if (!(windowMs < deadlineMs))
    throw new UsageError(`windowMs (${windowMs}) must be less than deadlineMs (${deadlineMs}).`);
  const deadline = performance.now() + deadlineMs;
  let connectedSince: number | undefined;
  let longestMs: number | undefined;
  let whyNot = "It never answered";
  const isStable = async (): Promise<boolean> => {
    assertRunning();
    const ready = await before(deadline, isReady());
    assertRunning();
    if (ready === undefined) return false;
    if (ready !== true) {
      if (connectedSince !== undefined) onDrop?.();
      [connectedSince, whyNot] = [undefined, ready];
      return false;
    }
    connectedSince ??= performance.now();
    longestMs = Math.max(longestMs ?? 0, performance.now() - connectedSince);
    return longestMs >= windowMs;
  };
  if (await waitUntil(isStable, { deadlineMs, intervalMs: POLL_MS })) return;

  const longest = longestMs === undefined ? "" : `Its longest stretch was ${(longestMs / 1000).toFixed(1)} s. `;
  const wanted = windowMs > 0 ? `stay connected for ${windowMs / 1000} s` : "get ready";
  throw new KitError(`${name} did not ${wanted} within ${deadlineMs / 1000} s. ${longest}${whyNot}.`);
}
