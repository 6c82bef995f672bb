import { type ChildProcessByStdio, spawn, type StdioOptions } from "node:child_process";
import { once } from "node:events";
import type { Duplex, Readable, Writable } from "node:stream";
import { setTimeout as pause } from "node:timers/promises";
import { KitError, withLastOutput } from "./errors.ts";
import { Output } from "./output.ts";
import { own } from "./ownership.ts";
import { waitUntil } from "./waiting.ts";

export interface Command {
  /** How messages name it, such as "The gateway". */
  name: string;
  file: string;
  args?: string[];
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  shell?: boolean;
  notableOutput?: RegExp;
  /** It gets a socket to the kit as its descriptor 3, or Node's own channel for messages. */
  withChannel?: boolean | "ipc";
  /** Its standard input and output are the caller's, and `output` has only its standard error. */
  speaksOnStdio?: boolean;
}

export interface Ending {
  code: number | null;
  /** Such as "exited with status 78" or "was ended by SIGKILL". */
  description: string;
}

type Child = ChildProcessByStdio<Writable | null, Readable, Readable>;

export interface StartedProcess {
  pid: number | undefined;
  child: Child;
  output: Output;
  channel: Duplex | undefined;
  ended: Promise<Ending>;
  ending(): Ending | undefined;
  /** How it has ended, with the output's tail. */
  failure(): KitError | undefined;
  /** Throws that, if the process has ended. */
  assertRunning(): void;
  /** For a process whose connection has broken: it is known to have ended only a moment later. */
  noticeEnding(): Promise<void>;
  /** Waits for the condition, and fails as soon as the process ends. */
  waitUntil(state: string, condition: () => boolean | Promise<boolean>, deadlineMs: number): Promise<void>;
  stop(): Promise<void>;
}

const LAST_OUTPUT_WAIT_MS = 500;
const ENDING_NOTICE_MS = 2000;

/** Starts a process in a group of its own, which ends with it and with the kit. */
export function startProcess({
  name,
  file,
  args = [],
  notableOutput,
  withChannel,
  speaksOnStdio,
  ...options
}: Command): StartedProcess {
  const stdio: StdioOptions = [speaksOnStdio ? "pipe" : "ignore", "pipe", "pipe"];
  if (withChannel) stdio.push(withChannel === "ipc" ? "ipc" : "pipe");
  const child = spawn(file, args, { ...options, detached: true, stdio }) as Child;
  const group = child.pid === undefined ? undefined : own({ processGroup: child.pid });
  const output = new Output(notableOutput);
  if (!speaksOnStdio) output.follow(child.stdout);
  output.follow(child.stderr);
  const closed = new Promise((resolve) => child.once("close", resolve));

  let ending: Ending | undefined;
  const ended = once(child, "exit")
    .then(
      ([code, signal]): Ending => ({
        code,
        description: signal ? `was ended by ${signal}` : `exited with status ${code}`,
      }),
      (error: Error): Ending => ({ code: null, description: `could not be started (${error.message})` }),
    )
    .then(async (result) => {
      group?.discard();
      // A grandchild outside the group can hold the pipes open for ever.
      await Promise.race([closed, pause(LAST_OUTPUT_WAIT_MS, undefined, { ref: false })]);
      for (const stream of child.stdio) stream?.destroy();
      return (ending = result);
    });

  const failure = (what: string): KitError => new KitError(withLastOutput(`${name} ${what}.`, output.tail()));
  const assertRunning = (): void => {
    if (ending) throw failure(ending.description);
  };
  return {
    pid: child.pid,
    child,
    output,
    channel: (child.stdio[3] ?? undefined) as Duplex | undefined,
    ended,
    ending: () => ending,
    failure: () => ending && failure(ending.description),
    assertRunning,
    async noticeEnding() {
      await waitUntil(() => ending !== undefined, { deadlineMs: ENDING_NOTICE_MS });
    },
    async waitUntil(state, condition, deadlineMs) {
      const holds = (): boolean | Promise<boolean> => {
        assertRunning();
        return condition();
      };
      if (!(await waitUntil(holds, { deadlineMs, intervalMs: 100 }))) {
        throw failure(`was not ${state} after ${deadlineMs / 1000} s`);
      }
    },
    async stop() {
      group?.discard();
      await ended;
    },
  };
}

/** Runs a command to its end, and gives its status with the end of its output. */
export async function runProcess(command: Command, deadlineMs = 900_000): Promise<Ending & { output: Output }> {
  const started = startProcess(command);
  let overran = false;
  const timer = setTimeout(() => {
    overran = true;
    void started.stop();
  }, deadlineMs);
  const { code, description } = await started.ended;
  clearTimeout(timer);
  return {
    code,
    description: overran && code === null ? `did not end within ${deadlineMs / 1000} s` : description,
    output: started.output,
  };
}

export async function runOrFail(command: Command): Promise<Output> {
  const { code, description, output } = await runProcess(command);
  if (code !== 0) throw new KitError(withLastOutput(`${command.name} ${description}.`, output.tail()));
  return output;
}
