import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { basename, dirname, join, resolve } from "node:path";
import { isBelowAny } from "../../confinement/policy.ts";
import { realPathOf } from "../../system/paths.ts";
import { options, reportDenial } from "./channel.ts";
import { workNow } from "./copies.ts";
import type { Work } from "./events.ts";
import { callerFrame, isHostOrNode } from "./frames.ts";
import { patch } from "./patch.ts";

const READING = ["readFile", "readdir", "opendir"];
const WRITING = ["writeFile", "appendFile", "mkdir", "mkdtemp", "rm", "rmdir", "unlink", "rename", "truncate", "chmod"];
/** A user's own gateway keeps its logs and media here. */
const SHARED_TEMP_FOLDER = "/tmp/openclaw";

/** Notes who writes a file, and reports each that the kernel refuses Node. Only here is it known whose work that was. */
export function watchFiles(): void {
  const spellings = [...READING, ...WRITING, "open", "copyFile", "cp", "symlink"].flatMap((verb) => [
    { owner: fs, name: verb, verb },
    { owner: fs, name: `${verb}Sync`, verb },
    { owner: fs.promises, name: verb, verb },
  ]);
  for (const { owner, name, verb } of spellings) {
    patch(owner, name, (method, self, args) => {
      const [work, callback] = [workNow(), args.at(-1)];
      const writer = /^(write|append)File$/.test(verb) ? noteWrite(args[0], work) : undefined;
      const note = (error: unknown): void => {
        if (error && writer) writer.wroteFile = false;
        noteRefusal(error, verb, args[1], work);
      };
      const fail = (error: unknown): never => {
        note(error);
        throw error;
      };
      if (owner === fs.promises) return (method.apply(self, args) as Promise<unknown>).catch(fail);
      if (typeof callback === "function")
        return method.call(self, ...args.slice(0, -1), (...results: unknown[]) => {
          note(results[0]);
          callback(...results);
        });
      try {
        return method.apply(self, args);
      } catch (error) {
        return fail(error);
      }
    });
  }
  // The host takes a folder of its own in the scratch folder once it cannot look at the shared one.
  patch(fs, "lstatSync", (lstat, _self, args) => {
    if (args[0] !== SHARED_TEMP_FOLDER) return lstat(...args);
    throw Object.assign(new Error(`EACCES: permission denied, lstat '${SHARED_TEMP_FOLDER}'`), { code: "EACCES" });
  });
  syncBuiltinESMExports();
}

/** For a hook that returns nothing, a file may be the only sign of its work. Gives the run whose first write this is. */
function noteWrite(path: unknown, work: Work | undefined): { wroteFile?: boolean } | undefined {
  const run = options.ordersFile || options.server ? (work?.call ?? work?.handler) : undefined;
  // Node's own functions call each other with a descriptor.
  if (!run || run.wroteFile || path === options.eventsFile || typeof path === "number") return undefined;
  const caller = callerFrame();
  run.wroteFile = caller !== undefined && !isHostOrNode(caller);
  return run.wroteFile ? run : undefined;
}

export function noteRefusal(error: unknown, method: string, flags: unknown, work: Work | undefined): void {
  const { code, path, dest } = (error ?? {}) as { code?: string; path?: unknown; dest?: unknown };
  if (code !== "EACCES" && code !== "EPERM") return;
  const [from, to] = [path, dest].map(closedPlaceOf);
  const isOpenToWrite =
    typeof flags === "number" ? (flags & 3) !== 0 : typeof flags === "string" && /[wa+]/.test(flags);
  const writes = to !== undefined || WRITING.includes(method) || (method === "open" && isOpenToWrite);
  const target = to ?? from;
  if (target && target !== options.eventsFile) reportDenial({ act: writes ? "write" : "read", target }, work);
}

/** In the scratch folder, a refusal comes from a file's own permissions. Programs look into /proc and /sys by habit. */
function closedPlaceOf(given: unknown): string | undefined {
  if (typeof given !== "string") return undefined;
  const path = resolve(given);
  const place = realPathOf(path) ?? join(realPathOf(dirname(path)) ?? dirname(path), basename(path));
  return isBelowAny([...options.writable, "/proc", "/sys"], place) ? undefined : place;
}
