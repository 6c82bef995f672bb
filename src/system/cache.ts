import {
  existsSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, join, resolve } from "node:path";
import { crc32 } from "node:zlib";
import { globSync } from "tinyglobby";
import { KitError, messageOf } from "./errors.ts";
import { ownNewFolder } from "./ownership.ts";
import { say } from "./progress.ts";
import { attempt, jsonIn } from "./values.ts";

type Listed = [path: string, size: number, modifiedAt: number, checksum: number];

const INVENTORY = "dispatch-probe-inventory.json";
const NEVER_RUN = /\.(md|map|h|d\.[cm]?ts)$/;

/**
 * The folder of a cache entry, built first unless it is there and whole.
 *
 * An entry is built in a folder of its own and published by one symlink. So an interrupted build is never seen, the
 * first of two concurrent builds wins, and programs that remember where they were installed are never moved.
 */
export async function cached(cache: string, name: string, build: (folder: string) => Promise<void>): Promise<string> {
  const found = findCached(cache, name);
  if (found) return found;
  clearWayFor(join(cache, name));

  const folder = newFolder(cache, name);
  try {
    await build(folder.path);
    writeFileSync(join(folder.path, INVENTORY), JSON.stringify(takeInventory(folder.path)));
    symlinkSync(basename(folder.path), join(cache, name));
    folder.release();
    return folder.path;
  } catch (error) {
    folder.discard();
    const winner = findCached(cache, name);
    if (winner) return winner;
    throw error;
  }
}

/** The entry's folder, if it is whole. A damaged entry is removed. */
export function findCached(cache: string, name: string): string | undefined {
  const link = join(cache, name);
  const target = attempt(() => readlinkSync(link));
  if (target === undefined) return undefined;
  const folder = resolve(cache, basename(target));
  const damaged = firstDamagedFile(folder);
  if (damaged === undefined) return folder;
  say(`The cached ${name} is damaged (${damaged} is missing or changed), so it is made again.`);
  // rmSync refuses a link to a folder on Node 24.0 to 24.13.0. Another run may have removed it by now.
  if (attempt(() => readlinkSync(link)) === target) attempt(() => unlinkSync(link));
  rmSync(folder, { recursive: true, force: true });
  return undefined;
}

/** Some ways of restoring a cache turn its links into copies. Only what the kit itself made is removed. */
function clearWayFor(link: string): void {
  if (!existsSync(link) || attempt(() => readlinkSync(link)) !== undefined) return;
  if (!existsSync(join(link, INVENTORY)))
    throw new KitError(
      `${link} is in the way of a cache entry. Remove it, or move the cache with DISPATCH_PROBE_CACHE.`,
    );
  rmSync(link, { recursive: true, force: true });
}

function newFolder(cache: string, name: string): ReturnType<typeof ownNewFolder> {
  try {
    return ownNewFolder(join(cache, `${name}.`));
  } catch (error) {
    throw new KitError(`The cache ${cache} cannot be written (${messageOf(error)}). DISPATCH_PROBE_CACHE moves it.`);
  }
}

/** No link is followed, since it may lead out of the entry. */
function takeInventory(folder: string): Listed[] {
  return globSync("**", { cwd: folder, dot: true, followSymbolicLinks: false })
    .filter((path) => !NEVER_RUN.test(path))
    .map((path) => {
      const { size, mtimeMs } = statSync(join(folder, path));
      return [path, size, mtimeMs, crc32(readFileSync(join(folder, path)))];
    });
}

function firstDamagedFile(folder: string): string | undefined {
  const inventory = jsonIn(attempt(() => readFileSync(join(folder, INVENTORY), "utf8")) ?? "");
  if (!Array.isArray(inventory) || !inventory.every(Array.isArray)) return INVENTORY;
  return (inventory as Listed[]).find((listed) => !attempt(() => isWhole(folder, listed)))?.[0];
}

/** Reading a whole host takes seconds, so only a file that was written since is read. */
function isWhole(folder: string, [path, size, modifiedAt, checksum]: Listed): boolean {
  const file = `${folder}/${path}`;
  const now = statSync(file);
  return now.size === size && (now.mtimeMs === modifiedAt || crc32(readFileSync(file)) === checksum);
}
