// The host registers a plugin more than once, and starts the services of one copy while it runs the tools of another.
// Giving both the same calls shows whether that matters.
import { setTimeout as after } from "node:timers/promises";
import type { Execution } from "../../evidence/call.ts";
import type { CopyAnswer, CopyDifference, HandlerName } from "../../evidence/handler.ts";
import { attempt, isObject, type JsonObject } from "../../system/values.ts";
import { currentWork, nextRun, options, report } from "./channel.ts";
import { withoutRoots } from "./copies.ts";
import { describeError, describeResult } from "./describe.ts";
import type { TapTarget, Work } from "./events.ts";
import { fieldsOf, type Follower } from "./handler-runs.ts";
import type { Method } from "./patch.ts";
import { finishRequests, requestsSentIn } from "./requests.ts";
import { beginAttempt } from "./stand-in/memory.ts";

type Effects = Pick<CopyAnswer, "requests" | "wroteFile">;

/** A run in a copy whose services never started. */
interface Remembered extends Pick<CopyDifference, "of" | "args"> {
  copy: Copy;
  /** Absent if it never settled. */
  answer?: CopyAnswer;
  /** Gives what runs it in a copy, if that copy has it. */
  again(copy: Copy): (() => Promise<Omit<CopyAnswer, keyof Effects>>) | undefined;
}

const MAX_REMEMBERED = 100;
const RUNS_PER_HOOK = 3;
/** A tool that tosses a coin passes for steady in fewer than one of 4,000 runs. */
const STEADY_REPEATS = 12;
const NEVER_SETTLED: CopyAnswer = { text: "(it never settled)", failed: true, requests: 0, wroteFile: false };
/** The kit waits a minute for the comparison. */
const BUDGET_MS = 20_000;

const startedCopies = new Map<string, { copy: Copy; starter?: HandlerName }>();
const histories = new Map<string, Remembered[]>();

/** What one run of `register` has handed to the host. */
export class Copy {
  readonly target: TapTarget;
  readonly tools = new Map<string, JsonObject>();
  readonly factories: Method[] = [];
  readonly hooks = new Map<string, Method[]>();
  /** What the host last gave one of its factories. */
  context: unknown;

  constructor(target: TapTarget) {
    this.target = target;
  }

  /** Gives the handler's place among those for the same event. */
  addHook(name: string, handler: Method): number {
    const handlers = this.hooks.get(name) ?? [];
    this.hooks.set(name, handlers);
    return handlers.push(handler) - 1;
  }

  /** With no `starter`, it has only learnt that it is the fully registered copy. */
  noteStart(starter?: HandlerName): void {
    const known = startedCopies.get(this.target.instance);
    if (known?.copy !== this || !known.starter) startedCopies.set(this.target.instance, { copy: this, starter });
  }

  /** The host never runs the factories of the copy whose services start. */
  tool(name: string, context: unknown): JsonObject | undefined {
    const made = (): unknown[] => this.factories.flatMap((factory) => attempt(() => factory(context)));
    return this.tools.get(name) ?? made().find((tool): tool is JsonObject => isObject(tool) && tool.name === name);
  }
}

/** The returned function is told how the call settled. */
export function rememberCall(
  copy: Copy,
  name: string,
  params: unknown,
): (outcome: NonNullable<Execution["outcome"]>, effects: Effects) => void {
  const args = isWorthRemembering(copy) && isObject(params) ? attempt(() => structuredClone(params)) : undefined;
  if (!args) return () => undefined;
  const entry = remember({
    copy,
    of: { kind: "tool", name },
    args,
    again(other) {
      const tool = other.tool(name, copy.context);
      if (typeof tool?.execute !== "function") return undefined;
      return async () => {
        const result = await (tool.execute as Method)("again", structuredClone(args), new AbortController().signal);
        return said(describeResult(result));
      };
    },
  });
  return (outcome, effects) => void (entry.answer = { ...said(outcome), ...effects });
}

export function rememberHookRun(
  copy: Copy,
  { name, place }: { name: string; place: number },
  args: unknown[],
): Follower | undefined {
  const earlier = histories.get(copy.target.instance)?.filter(({ of }) => of.kind === "hook" && of.name === name);
  if (!isWorthRemembering(copy) || (earlier?.length ?? 0) >= RUNS_PER_HOOK) return undefined;
  const textOf = (fields: Record<string, string>): string => Object.values(fields).join(" ");
  const entry = remember({
    copy,
    of: { kind: "hook", name },
    args: {},
    again(other) {
      const handler = other.hooks.get(name)?.[place];
      return handler && (async () => ({ text: textOf(fieldsOf(await handler(...args))), failed: false }));
    },
  });
  return (outcome, { requests, wroteFile = false }) => {
    if (outcome.kind === "threw") entry.answer = { ...said(outcome), requests, wroteFile };
    if (outcome.kind === "returned")
      entry.answer = { text: textOf(outcome.fields), failed: false, requests, wroteFile };
  };
}

/** Repeats a plugin's runs, in order, in the copy whose service started, so that both copies have the same past. */
export async function compareCopies(instance: string): Promise<void> {
  const { copy: twin, starter } = startedCopies.get(instance) ?? {};
  const history = histories.get(instance) ?? [];
  histories.delete(instance);
  const deadline = Date.now() + BUDGET_MS;
  if (!starter && !history.some(({ answer }) => answer?.failed)) return;
  for (const entry of history) {
    if (!twin || Date.now() > deadline) return;
    const { of, args, answer: unstarted = NEVER_SETTLED } = entry;
    const started = await repeat(entry, twin);
    if (!started || started === NEVER_SETTLED || isAlike(unstarted, started)) continue;
    // With nothing started, the copies may well say which of them they are.
    if (!starter && !unstarted.failed) continue;
    if (await isSteady(entry, deadline))
      report({ kind: "copies-differ", instance, difference: { of, starter, args, unstarted, started } });
  }
}

/** An answer that also changes within one copy, by chance or with a file that the call wrote, says nothing about the service. */
async function isSteady(entry: Remembered, deadline: number): Promise<boolean> {
  for (let times = 0; entry.answer && times < STEADY_REPEATS && (times === 0 || Date.now() < deadline); times++) {
    const again = await repeat(entry, entry.copy);
    if (!again || !isAlike(entry.answer, again)) return false;
  }
  return true;
}

async function repeat(entry: Remembered, copy: Copy): Promise<CopyAnswer | undefined> {
  const { instance, plugin } = copy.target;
  const run = nextRun();
  const work: Work = { instance, plugin, call: { callId: "again", tool: entry.of.name, run } };
  const invoke = currentWork.run(work, () => entry.again(copy));
  if (!invoke) return undefined;
  const endAttempt = beginAttempt(work, entry.args, false);
  const answer = await Promise.race([
    currentWork.run(work, invoke).catch((error: unknown) => said(describeError(error))),
    after(Math.min(options.handlers?.timeoutMs ?? Infinity, BUDGET_MS / 2), undefined, { ref: false }),
  ]);
  endAttempt(answer?.text ?? "");
  const requests = requestsSentIn(run).length;
  finishRequests(run);
  return answer ? { ...answer, requests, wroteFile: work.call?.wroteFile === true } : NEVER_SETTLED;
}

function isWorthRemembering(copy: Copy): boolean {
  const { instance } = copy.target;
  const started = startedCopies.get(instance)?.copy;
  const hasRoom = (histories.get(instance)?.length ?? 0) < MAX_REMEMBERED;
  return options.ordersFile !== undefined && started !== undefined && started !== copy && hasRoom;
}

function remember(entry: Remembered): Remembered {
  const { instance } = entry.copy.target;
  histories.set(instance, [...(histories.get(instance) ?? []), entry]);
  return entry;
}

function said(outcome: NonNullable<Execution["outcome"]>): Omit<CopyAnswer, keyof Effects> {
  return outcome.kind === "threw"
    ? { text: withoutRoots(outcome.message), failed: true }
    : { text: withoutRoots(outcome.text || outcome.data), failed: outcome.flagsError };
}

/** Ids, times and counts differ between any two runs, and a cache may save some of the requests, or a write. */
function isAlike(one: CopyAnswer, other: CopyAnswer): boolean {
  const [first, second] = [one, other].map(({ text }) => text.replaceAll(/[\w-]*\d[\w.-]*/g, "0"));
  return (
    first === second &&
    one.failed === other.failed &&
    one.requests > 0 === other.requests > 0 &&
    (one.wroteFile || !other.wroteFile)
  );
}
