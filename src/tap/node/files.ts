import fs, { existsSync, realpathSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { resolve } from "node:path";
import { mayHoldData } from "../../evidence/real-data.ts";
import { options, reportChange } from "./channel.ts";
import { ownPath, workNow } from "./copies.ts";
import { callerFrame, isHostOrNode, pathOf } from "./frames.ts";
import { patch } from "./patch.ts";

const WAYS_IN = ["readdir", "opendir", "readFile", "open", "mkdir"];
const WAYS_OUT = ["writeFile", "appendFile"];

/** Reports a plugin that looks into files beyond the scratch folders, since the ids that it lists may then be real. */
export function watchFiles(): void {
  const scratch = [options.socketFolder, realpathSync(options.socketFolder)];
  const note = (given: unknown): void => {
    const work = workNow();
    if (!work || (typeof given !== "string" && !(given instanceof URL))) return;
    const path = resolve(pathOf(String(given)));
    const isOurs = scratch.some((folder) => `${path}/`.startsWith(`${folder}/`)) || ownPath(work.instance, path);
    if (isOurs || !mayHoldData(path) || !existsSync(path)) return;
    const caller = callerFrame();
    if (caller && !isHostOrNode(caller)) reportChange("", { kind: "reached-outside", instance: work.instance });
  };
  listenTo(WAYS_IN, note);
  listenTo(WAYS_OUT, noteWrite);
  syncBuiltinESMExports();
}

/** For a hook that returns nothing, a file may be the only sign of its work. */
function noteWrite(path: unknown): void {
  const work = workNow();
  const run = work?.call ?? work?.handler;
  // Node's own functions call each other with a descriptor.
  if (!run || run.wroteFile || path === options.eventsFile || typeof path === "number") return;
  const caller = callerFrame();
  run.wroteFile = caller !== undefined && !isHostOrNode(caller);
}

function listenTo(names: string[], listener: (path: unknown) => void): void {
  const methods = names.flatMap((name): [object, string][] => [
    [fs, name],
    [fs, `${name}Sync`],
    [fs.promises, name],
  ]);
  for (const [owner, name] of methods) {
    patch(
      owner,
      name,
      (method) =>
        function (this: unknown, ...args) {
          listener(args[0]);
          return method.apply(this, args);
        },
    );
  }
}
