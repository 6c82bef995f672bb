import { z } from "zod";
import { handlerLabel, isDropped } from "../../../evidence/handler.ts";
import { jsonIn } from "../../../system/values.ts";
import type { FiredHook, Handlers } from "../../handlers.ts";
import { answerOf, lostFromPrompt } from "./answers.ts";
import { CHAT_HOOKS, COMMAND_HOOKS, LATE_HOOKS, START_HOOKS, STOP_HOOKS } from "./hooks.ts";
import { LATE_MS, type Ledger } from "./ledger.ts";
import { callPluginMethod } from "./requests.ts";
import { placeInPrompt } from "./skills.ts";

const hookStatus = z.object({ hooks: z.array(z.object({ unknownEvents: z.array(z.string()).default([]) })) });

/** The host stops its channels, services and stores one after another. */
const SHUTDOWN_ALLOWANCE_MS = 30_000;
const STATUS_DEADLINE_MS = 120_000;

export function notePrompt(ledger: Ledger, input: string): void {
  for (const staged of ledger.deployment.staged) {
    const { skills } = ledger.memoryOf(staged);
    for (const [skill, place] of skills) skills.set(skill, place ?? placeInPrompt(skill, input));
    for (const run of ledger.recent().filter(({ instance, kind }) => instance === staged.instance && kind === "hook")) {
      const answer = run.result && answerOf(run.result);
      const lost = answer && lostFromPrompt(run.name, answer, input);
      if (lost) ledger.note(staged, run, { lost });
    }
  }
}

export async function firedHooks(ledger: Ledger, wasTurn: boolean): Promise<FiredHook[]> {
  const late = wasTurn ? hooksNamed(ledger, LATE_HOOKS).filter(({ handler }) => handler.runs.length > 0) : [];
  await ledger.until(() => late.every((hook) => ledger.recent(hook).length > 0), LATE_MS);
  await ledger.until(() => ledger.recent().every(({ result }) => result));
  const names = new Set(ledger.recent().map(handlerLabel));
  return ledger
    .find((shape) => shape.kind === "hook" && names.has(handlerLabel(shape)))
    .flatMap((hook) => {
      const runs = ledger.recent(hook).flatMap(({ result }) => result ?? []);
      return runs.length > 0 ? { plugin: hook.staged.source.id, handler: { ...hook.handler, runs } } : [];
    });
}

export function unfiredHooks(ledger: Ledger): ReturnType<Handlers["unfired"]> {
  const isAwaited = (names: string[]): boolean =>
    unrun(ledger, names).some(({ staged }) => !ledger.memoryOf(staged).sawChat);
  const commands = Object.keys(COMMAND_HOOKS).filter((command) => isAwaited(COMMAND_HOOKS[command] ?? []));
  return { needsChat: commands.length > 0 || isAwaited(CHAT_HOOKS), commands };
}

/** The host logs nothing about an event that it does not know, but it tells when it is asked. */
export async function noteUnknownEvents(ledger: Ledger): Promise<void> {
  const waiting = ledger
    .find(({ kind }) => kind === "hook")
    .filter(
      ({ staged, handler }) =>
        handler.runs.length === 0 &&
        !handler.dropped &&
        ledger.shapesOf(staged, handler).some(({ isEventHook }) => isEventHook),
    );
  if (waiting.length === 0) return;
  const [agentId] = Object.keys(ledger.deployment.setup.agents);
  const { text } = await callPluginMethod(
    ledger.address,
    "hooks.status",
    { agentId },
    AbortSignal.timeout(STATUS_DEADLINE_MS),
  );
  // Older releases have no such method.
  const unknown = hookStatus.safeParse(jsonIn(text)).data?.hooks.flatMap(({ unknownEvents }) => unknownEvents) ?? [];
  for (const { staged, handler } of waiting)
    if (unknown.includes(handler.name)) ledger.note(staged, handler, { isUnknownEvent: true });
}

export async function untilSettled(ledger: Ledger): Promise<void> {
  await ledger.until(() => unrun(ledger, START_HOOKS).length === 0, LATE_MS);
  await ledger.until(() => ledger.tap.handlers().unsettled().length === 0);
}

export function awaitsShutdown(ledger: Ledger): boolean {
  const hasStop = ledger.deployment.staged.some((staged) => ledger.shapesOf(staged).some((shape) => shape.hasStop));
  return !ledger.isDown() && (hasStop || unrun(ledger, STOP_HOOKS).length > 0);
}

export async function shutDown(ledger: Ledger, pid: number): Promise<void> {
  process.kill(pid, "SIGTERM");
  await ledger.until(() => false, ledger.timeoutMs + SHUTDOWN_ALLOWANCE_MS);
}

function unrun(ledger: Ledger, names: string[]): ReturnType<Ledger["find"]> {
  return hooksNamed(ledger, names).filter(({ handler }) => handler.runs.length === 0);
}

/** Those that the host has taken, and that wait for no particular tool. */
function hooksNamed(ledger: Ledger, names: string[]): ReturnType<Ledger["find"]> {
  const { handlers } = ledger.address.run.settings;
  return ledger
    .find(({ kind, name }) => kind === "hook" && names.includes(name))
    .filter(({ handler }) => !isDropped(handler) && !(ledger.isCheck && handlers[handlerLabel(handler)]?.skip))
    .filter(({ staged, handler }) => ledger.shapesOf(staged, handler).some(({ only }) => !only?.length));
}
