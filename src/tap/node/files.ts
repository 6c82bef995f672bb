import fs, { existsSync, realpathSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { resolve } from "node:path";
import { mayHoldData } from "../../evidence/real-data.ts";
import { options, reportChange } from "./channel.ts";
import { ownPath, workNow } from "./copies.ts";
import { callerFrame, isHostOrNode, pathOf } from "./frames.ts";
import { patch } from "./patch.ts";

const WAYS_IN = ["readdir", "opendir", "readFile", "open", "mkdir"];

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
  const methods = WAYS_IN.flatMap((name): [object, string][] => [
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
          note(args[0]);
          return method.apply(this, args);
        },
    );
  }
  syncBuiltinESMExports();
}
