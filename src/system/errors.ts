import { withoutRunnerCommands } from "./runner-commands.ts";

export const exitStatus = { ok: 0, findings: 1, usage: 2, kit: 3 } as const;

/** Its message is printed as it is, and may quote a plugin or a host's log. */
class PrintedError extends Error {
  constructor(message: string, options?: ErrorOptions) {
    super(withoutRunnerCommands(message), options);
  }
}

/** The user's command or settings are wrong. The message names what was expected and what came. */
export class UsageError extends PrintedError {
  override name = "UsageError";
}

/** The kit could not run. No plugin is to blame. */
export class KitError extends PrintedError {
  override name = "KitError";
}

export function exitStatusOf(error: unknown): number {
  return error instanceof UsageError ? exitStatus.usage : exitStatus.kit;
}

/** The message, with the system's own reason where `fetch` or `connect` keeps it one level down. */
export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (error instanceof AggregateError && error.message === "") return messageOf(error.errors[0]);
  return error.message === "fetch failed" && error.cause ? messageOf(error.cause) : error.message;
}

const LAST_OUTPUT = " Its last output:\n";

export function withLastOutput(headline: string, tail: string): string {
  return `${headline}${LAST_OUTPUT}${tail}`;
}

/** What went wrong, without the log lines that follow it. They may be about anything. */
export function headlineOf(problem: string): string {
  return problem.replace(LAST_OUTPUT, "\n").split("\n")[0] ?? "";
}
