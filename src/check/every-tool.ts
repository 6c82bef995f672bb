import { callPlugins } from "./calls.ts";
import type { Checker } from "./checker.ts";
import { runHandlers } from "./handlers.ts";

/** Calls the tools that are still to be called and then runs the handlers, on the settings that serve each plugin best. */
export function callEveryTool(checker: Checker): Promise<void> {
  return checker.onBestSettings(async () => {
    const pending = checker.pending();
    for (const { id } of pending) checker.uncallable.set(id, new Map());
    const due = checker.worthCalling(pending);
    if (due.length > 0) await callPlugins(checker, due, checker.uncallable);
    if (!checker.only) await runHandlers(checker);
  });
}
