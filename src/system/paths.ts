import { existsSync, lstatSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, sep } from "node:path";
import { KitError } from "./errors.ts";
import { attempt } from "./values.ts";

/** The path and every folder above it, the nearest first. */
export function ancestry(path: string): string[] {
  return dirname(path) === path ? [path] : [path, ...ancestry(dirname(path))];
}

/** Whether the path is the folder or below it, going by names alone. */
export function isWithin(folder: string, path: string): boolean {
  return join(path, sep).startsWith(join(folder, sep));
}

/** The path with no link in it, if it exists. */
export function realPathOf(path: string): string | undefined {
  return attempt(() => realpathSync.native(path));
}

/** A URL's path, such as /api/v1, starts with no folder of this machine. */
export function isLocalPath(text: string): boolean {
  return /^\/[^/]/.test(text) && existsSync(`/${text.split("/")[1]}`);
}

/** The kit is not confined, so it must not follow a link that the code under test has made to somewhere else. */
export function assertNoLinkOut(folder: string, path: string): void {
  if (!isWithin(folder, path)) return;
  const existing = ancestry(path).find((each) => attempt(() => lstatSync(each))) ?? path;
  if (isWithin(folder, existing) && !isWithin(realPathOf(folder) ?? "", realPathOf(existing) ?? "/"))
    throw new KitError(`${path} leads out of ${folder}, through a link.`);
}

/** A shell expands `~`, but not in a `.env` file or after `--flag=`. */
export function expandHome(path: string): string {
  return path.replace(/^~(?=\/|$)/, () => homedir());
}
