import { handlerLabel } from "../../../evidence/handler.ts";
import type { FiredHook, Handlers } from "../../handlers.ts";
import { answerOf, lostFromPrompt } from "./answers.ts";
import { CHAT_HOOKS, COMMAND_HOOKS, LATE_HOOKS, START_HOOKS, STOP_HOOKS } from "./hooks.ts";
import { LATE_MS, type Ledger } from "./ledger.ts";
import { placeInPrompt } from "./skills.ts";

/** The host stops its channels, services and stores one after another. */
const SHUTDOWN_ALLOWANCE_MS = 30_000;

export function notePrompt(ledger: Ledger, input: string): void {
  for (const staged of ledger.gateway.staged) {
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

export async function untilSettled(ledger: Ledger): Promise<void> {
  await ledger.until(() => unrun(ledger, START_HOOKS).length === 0, LATE_MS);
  await ledger.until(() => ledger.gateway.tap.handlers().unsettled().length === 0);
}

export function awaitsShutdown(ledger: Ledger): boolean {
  const hasStop = ledger.gateway.staged.some((staged) => ledger.shapesOf(staged).some((shape) => shape.hasStop));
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
  const { handlers } = ledger.gateway.run.settings;
  return ledger
    .find(({ kind, name }) => kind === "hook" && names.includes(name))
    .filter(({ handler }) => !handler.dropped?.isCertain && !(ledger.isCheck && handlers[handlerLabel(handler)]?.skip))
    .filter(({ staged, handler }) => ledger.shapesOf(staged, handler).some(({ only }) => !only?.length));
}
