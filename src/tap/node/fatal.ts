import { constants } from "node:os";
import { report } from "./channel.ts";
import { isOwnCode, workBehind } from "./copies.ts";
import { crashIn } from "./crashes.ts";
import { describeError } from "./describe.ts";
import type { Work } from "./events.ts";
import { framesOf } from "./frames.ts";
import { patch } from "./patch.ts";

/** The host logs an uncaught error and tidies up before it exits. */
const EXIT_DELAY_MS = 10_000;
const STOP_SIGNALS = new Set<unknown>(["SIGTERM", "SIGINT", "SIGHUP"]);

/** Reports whose code ended the process. It only listens in, as a listener of its own would keep the process alive. */
export function watchForFatalErrors(): void {
  let suspect: { work: Work; detail: string; isWrongCode: boolean; thrownAt: number } | undefined;
  /** Whoever asks the process to stop is the cause, whatever code runs as it exits. */
  let isStopping = false;

  patch(process, "kill", (kill, self, args) => {
    const [target, given = "SIGTERM"] = args;
    const signal = Object.entries(constants.signals).find((entry) => entry.includes(given as string))?.[0];
    const isOwn = [0, process.pid].includes(Math.abs(Number(target)));
    const work = isOwn && (signal === "SIGKILL" || STOP_SIGNALS.has(signal)) ? workBehind(new Error()) : undefined;
    if (work && !isStopping) {
      isStopping = true;
      report({ kind: "fatal", work, detail: `it sent ${signal} to the gateway's process.` });
    }
    return kill.apply(self, args);
  });

  patch(process, "emit", (emit, self, args) => {
    const [event, subject] = args;
    if (event === "uncaughtExceptionMonitor" || event === "unhandledRejection") {
      const work = workBehind(subject);
      const what =
        event === "unhandledRejection"
          ? "a promise was rejected with no handler"
          : "an error was thrown outside any call";
      if (work) {
        const kind = crashIn(subject, work.instance)?.kind;
        const isWrongCode = kind === "wrong-code" || kind === "missing-module";
        suspect = { work, detail: `${what} (${describeError(subject).message}).`, isWrongCode, thrownAt: Date.now() };
      }
    } else if (STOP_SIGNALS.has(event) && !isStopping) {
      isStopping = true;
      report({ kind: "signalled", signal: String(event) });
    } else if (event === "exit" && !isStopping) {
      const here = new Error();
      const work = workBehind(here);
      // The host survives some uncaught errors, and another plugin's call may then exit by itself.
      const isOthers =
        work?.call &&
        work.instance !== suspect?.work.instance &&
        framesOf(here).some(({ file }) => isOwnCode(work.instance, file));
      if (suspect && !isOthers && Date.now() - suspect.thrownAt < EXIT_DELAY_MS) report({ kind: "fatal", ...suspect });
      else if (work) report({ kind: "fatal", work, detail: `it called process.exit(${String(subject)}).` });
    }
    return emit.apply(self, args);
  });
}
