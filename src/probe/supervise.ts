import { isResponsive } from "../openclaw/client.ts";
import type { Gateway } from "../openclaw/gateway.ts";
import type { Work } from "../openclaw/tap/events.ts";
import type { TappedRun } from "../openclaw/tap/reader.ts";
import type { Stack } from "../stack/stack.ts";
import { messageOf } from "../system/errors.ts";
import { waitUntil } from "../system/waiting.ts";
import { assertVitals } from "./vitals.ts";

export type TurnEnd =
  | { kind: "replied"; reply: string }
  /** The gateway runs, but gave no reply. It answers only "internal error", and logs the cause. */
  | { kind: "failed"; error: string; logTail?: string[] }
  /** `frozen`: the gateway's main thread is blocked, so it is of no more use. */
  | { kind: "hung"; afterMs: number; runs: TappedRun[]; frozen: boolean }
  | { kind: "gateway-ended"; error: string; fatal: { work: Work; detail: string; isWrongCode?: boolean } | undefined };

/** What the host itself may take for a turn, on a busy machine, beyond the time of its calls. */
const HOST_ALLOWANCE_MS = 300_000;
const LOG_LINES = 5;
const EXIT_NOTICE_MS = 3000;
const VITALS_INTERVAL_MS = 1000;

/** Runs a turn to its end. If the stack around the plugins fails meanwhile, that is thrown, however the turn ended. */
export async function superviseTurn(stack: Stack, send: (signal: AbortSignal) => Promise<string>): Promise<TurnEnd> {
  const abort = new AbortController();
  const end = await untilEnd(stack, send(abort.signal)).finally(() => abort.abort());
  const ofGateway = end.kind === "replied" ? undefined : await endOfGateway(stack.gateway, end.kind === "failed");
  await assertVitals(stack);
  if (ofGateway || end.kind !== "failed") return ofGateway ?? end;
  return { ...end, logTail: stack.gateway.log().slice(-LOG_LINES) };
}

/** Waits for the reply, unless a call overruns. A call's time counts from when the tap saw it start. */
async function untilEnd(stack: Stack, replied: Promise<string>): Promise<TurnEnd> {
  const { gateway, backing } = stack;
  const timeoutMs = backing.settings.timeoutSeconds * 1000;
  let end: TurnEnd | undefined;
  const sent = replied.then(
    (reply) => (end ??= { kind: "replied", reply }),
    (error: unknown) => (end ??= { kind: "failed", error: messageOf(error) }),
  );
  const startedAt = Date.now();
  let vitalsSeenAt = startedAt;

  while (!end) {
    await Promise.race([sent, new Promise((resolve) => setTimeout(resolve, 200).unref())]);
    if (!end && Date.now() - vitalsSeenAt > VITALS_INTERVAL_MS) {
      await assertVitals(stack);
      vitalsSeenAt = Date.now();
    }
    const runs = gateway.tap?.runs() ?? [];
    const lastProgress = Math.max(startedAt, ...runs.map((run) => run.startedAt));
    const stalled = Date.now() - lastProgress > timeoutMs + HOST_ALLOWANCE_MS || isStuckLoading(gateway, timeoutMs);
    if (end || !(stalled || overdue(gateway, timeoutMs).length > 0)) continue;
    // A call may only have been starved by a busy main thread, so it is looked at again once that answers.
    const frozen = !(await isResponsive(gateway));
    const late = overdue(gateway, timeoutMs);
    if (frozen || stalled || late.length > 0)
      end ??= { kind: "hung", afterMs: timeoutMs, frozen, runs: frozen ? late.filter((run) => !run.yielded) : late };
  }
  return end;
}

/** Whether one plugin's import, `register` or factory has held the main thread for too long. */
export function isStuckLoading({ tap }: Gateway, timeoutMs: number): boolean {
  // Compiling a large plugin on a busy machine is slow, whatever time a call is given.
  return Date.now() - (tap?.loading()?.at ?? Infinity) > Math.max(timeoutMs, 45_000);
}

function overdue({ tap }: Gateway, timeoutMs: number): TappedRun[] {
  return tap?.runs().filter((run) => !run.outcome && Date.now() - run.startedAt > timeoutMs) ?? [];
}

/** A connection breaks a moment before the process is known to have ended. */
export async function endOfGateway(
  gateway: Gateway,
  requestFailed: boolean,
): Promise<Extract<TurnEnd, { kind: "gateway-ended" }> | undefined> {
  const mayBeExiting = requestFailed && !(await isResponsive(gateway));
  try {
    await waitUntil(() => (gateway.assertRunning(), false), { deadlineMs: mayBeExiting ? EXIT_NOTICE_MS : 0 });
    return undefined;
  } catch (error) {
    return { kind: "gateway-ended", error: messageOf(error), fatal: gateway.tap?.fatal() };
  }
}

export function describeEnd(end: TurnEnd): string {
  if (end.kind === "replied") return `The agent replied: ${end.reply}`;
  if (end.kind === "hung") return end.frozen ? "The gateway's main thread is blocked." : "The turn did not end.";
  return end.kind === "failed" ? [`The turn failed: ${end.error}`, ...(end.logTail ?? [])].join("\n  ") : end.error;
}
