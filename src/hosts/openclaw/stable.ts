import { isConnected } from "./client.ts";
import { KitError, UsageError } from "../../system/errors.ts";
import { waitUntil } from "../../system/waiting.ts";

export interface StabilityOptions {
  /** How long the gateway must stay connected without a drop. Default: 30 s. */
  windowMs?: number;
  /** How long to wait in all. Default: 90 s. */
  deadlineMs?: number;
  /** Told of each drop, which starts the window again. */
  onDrop?: () => void;
}

const POLL_MS = 250;
const MAX_TIMER_MS = 2 ** 31 - 1;

/**
 * Waits until the gateway has been connected (ready, and accepting the token) for a whole window. A gateway can answer
 * once and then restart to apply its config, so one good answer proves little.
 * An error from `assertRunning` ends the wait at once.
 *
 * @example
 * await waitForOpenClawStable({ url: "http://127.0.0.1:18789", token }, { windowMs: 10_000 });
 */
export async function waitForOpenClawStable(
  gateway: { url: string; token: string; assertRunning?(): void },
  { windowMs = 30_000, deadlineMs = 90_000, onDrop }: StabilityOptions = {},
): Promise<void> {
  if (!(windowMs < deadlineMs))
    throw new UsageError(`windowMs (${windowMs}) must be less than deadlineMs (${deadlineMs}).`);
  const deadline = performance.now() + deadlineMs;
  let connectedSince: number | undefined;
  let longestMs: number | undefined;
  const isStable = async (): Promise<boolean> => {
    gateway.assertRunning?.();
    const connected = await before(deadline, isConnected(gateway));
    gateway.assertRunning?.();
    if (connected === undefined) return false;
    if (!connected) {
      if (connectedSince !== undefined) onDrop?.();
      connectedSince = undefined;
      return false;
    }
    connectedSince ??= performance.now();
    longestMs = Math.max(longestMs ?? 0, performance.now() - connectedSince);
    return longestMs >= windowMs;
  };
  if (await waitUntil(isStable, { deadlineMs, intervalMs: POLL_MS })) return;

  const seen =
    longestMs === undefined
      ? "It was never both ready and accepting the token"
      : `Its longest stretch was ${(longestMs / 1000).toFixed(1)} s`;
  throw new KitError(
    `The gateway at ${gateway.url} did not stay connected for ${windowMs / 1000} s within ${deadlineMs / 1000} s. ${seen}.`,
  );
}

/** A gateway that takes a connection and never answers must not stretch the deadline. */
function before<Result>(deadline: number, work: Promise<Result>): Promise<Result | undefined> {
  let timer: NodeJS.Timeout;
  const late = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), Math.min(Math.max(deadline - performance.now(), 0), MAX_TIMER_MS));
  });
  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}
