import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { options } from "./channel.ts";
import { workNow } from "./copies.ts";
import { callerFrame, isHostOrNode } from "./frames.ts";
import { patch } from "./patch.ts";

/** For a hook that returns nothing, a file may be the only sign of its work. */
export function watchWrites(): void {
  for (const [owner, name] of spellingsOf(["writeFile", "appendFile"])) {
    patch(owner, name, (method, self, args) => {
      noteWrite(args[0]);
      return method.apply(self, args);
    });
  }
  syncBuiltinESMExports();
}

/** Each function of `fs` has one with a callback, one that blocks and one that gives a promise. */
export function spellingsOf(names: string[]): [owner: object, name: string][] {
  return names.flatMap((name): [object, string][] => [
    [fs, name],
    [fs, `${name}Sync`],
    [fs.promises, name],
  ]);
}

function noteWrite(path: unknown): void {
  const work = workNow();
  const run = work?.call ?? work?.handler;
  // Node's own functions call each other with a descriptor.
  if (!run || run.wroteFile || path === options.eventsFile || typeof path === "number") return;
  const caller = callerFrame();
  run.wroteFile = caller !== undefined && !isHostOrNode(caller);
}
