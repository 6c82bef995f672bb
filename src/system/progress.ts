import { withoutRunnerCommands } from "./runner-commands.ts";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const STILL_WORKING_MS = 15_000;
const CLEAR_LINE = "\r\u001B[K";

interface Step {
  title: string;
  startedAt: number;
}

const running: Step[] = [];
const animated = process.stderr.isTTY && !process.env.CI && process.env.TERM !== "dumb";

/** Shows a slow step on standard error: a spinner on a terminal, plain lines anywhere else. */
export async function step<Result>(title: string, work: () => Promise<Result>): Promise<Result> {
  const entry = { title, startedAt: performance.now() };
  running.push(entry);
  if (!animated) say(`${title}…`);
  const timer = animated
    ? setInterval(spin, 100)
    : setInterval(() => say(`${title}… ${progressOf(entry)}`), STILL_WORKING_MS);
  try {
    return await work();
  } finally {
    clearInterval(timer);
    running.splice(running.indexOf(entry), 1);
    if (animated) process.stderr.write(CLEAR_LINE);
  }
}

export function say(line: string): void {
  process.stderr.write(`${animated ? CLEAR_LINE : ""}${withoutRunnerCommands(line)}\n`);
}

function spin(): void {
  const current = running.at(-1);
  if (!current) return;
  const frame = SPINNER[Math.floor(performance.now() / 100) % SPINNER.length];
  const line = `${frame} ${current.title} (${progressOf(current)})`;
  process.stderr.write(CLEAR_LINE + line.slice(0, (process.stderr.columns || 80) - 1));
}

function progressOf({ startedAt }: Step): string {
  return `${Math.round((performance.now() - startedAt) / 1000)} s`;
}
