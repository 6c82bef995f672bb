import type { PluginEvidence } from "../evidence/plugin.ts";
import type { Running } from "../hosts/extras.ts";
import type { Activity, Culprit } from "../hosts/session.ts";
import type { Stack } from "./stack.ts";
import { messageOf, withLastOutput } from "../system/errors.ts";
import { waitUntil } from "../system/waiting.ts";
import { wordingOf } from "../wording/hosts/index.ts";
import { assertHealthy } from "./health.ts";

export type TurnEnd =
  | { kind: "replied"; reply: string }
  /** The host runs, but gave no reply. It answers only "internal error", and logs the cause. */
  | { kind: "failed"; error: string; logTail?: string[] }
  /** `frozen`: the host's main thread is blocked or kept busy, so it is of no more use. */
  | { kind: "hung"; afterMs: number; overdue: Activity[]; frozen: boolean }
  | { kind: "host-ended"; error: string; culprit: Culprit | undefined };

/** What the host itself may take for a turn, on a busy machine, beyond the time of its calls. */
const HOST_ALLOWANCE_MS = 300_000;
/** A host may copy each plugin's dependencies several times as it boots, which for a large one takes minutes. */
const BOOT_DEADLINE_MS = 600_000;
const BOOT_LOG_LINES = 15;
const LOG_LINES = 5;
const EXIT_NOTICE_MS = 3000;
const HEALTH_INTERVAL_MS = 1000;
/** How long a host may take to wind up a turn that was broken off. */
const REST_DEADLINE_MS = 10_000;

/** Waits for a session to start, and gives what kept it from getting ready, if anything did. */
export async function superviseStart({ session, facts }: Stack): Promise<string | undefined> {
  const isOver = (): boolean => session.state().phase !== "starting" || session.state().outsideCause !== undefined;
  await waitUntil(isOver, { deadlineMs: BOOT_DEADLINE_MS });
  const { phase, ending, outsideCause } = session.state();
  if (phase === "stuck") return `A plugin blocks ${wordingOf(facts).process} as it starts.`;
  if (phase !== "starting" || outsideCause) return ending ?? outsideCause?.message;
  const tail = session.log().slice(-BOOT_LOG_LINES).join("\n  ");
  return withLastOutput(`${facts.label} was not ready after ${BOOT_DEADLINE_MS / 1000} s.`, `  ${tail}`);
}

/** Runs a turn to its end. If the stack around the plugins fails meanwhile, that is thrown, however the turn ended. */
export async function superviseTurn(stack: Stack, send: (signal: AbortSignal) => Promise<string>): Promise<TurnEnd> {
  const abort = new AbortController();
  const ended = await untilEnd(stack, send(abort.signal)).finally(() => abort.abort());
  const end = ended.kind === "hung" && !ended.frozen ? await afterHang(stack.session, ended) : ended;
  const ofSession = end.kind === "replied" ? undefined : await endOfSession(stack.session, end.kind === "failed");
  await assertHealthy(stack);
  if (ofSession || end.kind !== "failed") return ofSession ?? end;
  return { ...end, logTail: stack.session.log().slice(-LOG_LINES) };
}

/** Waits for the reply, unless a call overruns. A call's time counts from when the tap saw it start. */
async function untilEnd(stack: Stack, replied: Promise<string>): Promise<TurnEnd> {
  const { session, resources } = stack;
  const timeoutMs = resources.settings.timeoutSeconds * 1000;
  let end: TurnEnd | undefined;
  const sent = replied.then(
    (reply) => (end ??= { kind: "replied", reply }),
    (error: unknown) => (end ??= { kind: "failed", error: messageOf(error) }),
  );
  const startedAt = Date.now();
  let healthSeenAt = startedAt;

  while (!end) {
    await Promise.race([sent, new Promise((resolve) => setTimeout(resolve, 200).unref())]);
    if (!end && Date.now() - healthSeenAt > HEALTH_INTERVAL_MS) {
      await assertHealthy(stack);
      healthSeenAt = Date.now();
    }
    const { phase, runs = [] } = session.state();
    const lastProgress = Math.max(startedAt, ...runs.map((run) => run.startedAt));
    const stalled = Date.now() - lastProgress > timeoutMs + HOST_ALLOWANCE_MS || phase === "stuck";
    if (end || !(stalled || overdueIn(session, timeoutMs).length > 0)) continue;
    // A call may only have been starved by a busy main thread, so it is looked at again once that answers.
    const frozen = !(await isResponsive(session));
    const late = overdueIn(session, timeoutMs);
    if (frozen || stalled || late.length > 0)
      end ??= { kind: "hung", afterMs: timeoutMs, frozen, overdue: frozen ? late.filter((run) => !run.yielded) : late };
  }
  return end;
}

/** A call that hangs may go on working, as one that floods the log does, and would then starve every other. */
async function afterHang(session: Running, end: Extract<TurnEnd, { kind: "hung" }>): Promise<TurnEnd> {
  const isAtRest = (): boolean => session.state().phase !== "busy";
  if (isAtRest()) return end;
  const cameToRest = await waitUntil(isAtRest, { deadlineMs: REST_DEADLINE_MS });
  // Of several late calls, there is no telling which starved the others.
  return { ...end, frozen: !cameToRest, overdue: end.overdue.length > 1 ? [] : end.overdue };
}

function overdueIn(session: Running, timeoutMs: number): Activity[] {
  const { runs = [] } = session.state();
  return runs.filter(({ hasSettled, startedAt }) => !hasSettled && Date.now() - startedAt > timeoutMs);
}

/** A connection breaks a moment before the process is known to have ended. */
export async function endOfSession(
  session: Running,
  requestFailed: boolean,
): Promise<Extract<TurnEnd, { kind: "host-ended" }> | undefined> {
  const mayBeExiting = requestFailed && !(await isResponsive(session));
  await waitUntil(() => session.state().phase === "ended", { deadlineMs: mayBeExiting ? EXIT_NOTICE_MS : 0 });
  const { phase, ending = "The host has ended.", culprit } = session.state();
  return phase === "ended" ? { kind: "host-ended", error: ending, culprit } : undefined;
}

/** The plugins whose code has ended or blocks the host, each with that as its failure. */
export function crashedPlugins(session: Running): PluginEvidence[] {
  const { failures } = session.state();
  return session.plugins().flatMap((plugin) => {
    const failure = failures?.get(plugin.id);
    return failure ? { ...plugin, failure } : [];
  });
}

/** Whether it can take a turn now. */
export async function isUsable(session: Running): Promise<boolean> {
  return !["stuck", "ended"].includes(session.state().phase) && isResponsive(session);
}

async function isResponsive(session: Running): Promise<boolean> {
  return session.isResponsive?.() ?? true;
}

export function describeEnd(end: TurnEnd): string {
  if (end.kind === "replied") return `The agent replied: ${end.reply}`;
  if (end.kind === "hung") return end.frozen ? "The host's main thread is blocked." : "The turn did not end.";
  return end.kind === "failed" ? [`The turn failed: ${end.error}`, ...(end.logTail ?? [])].join("\n  ") : end.error;
}
