import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { ancestry, isWithin } from "../../../system/paths.ts";
import { isEditorFile, isPythonEnvironment, NOT_SOURCE } from "../../../system/source-files.ts";
import { attempt } from "../../../system/values.ts";

const MAX_READ_BYTES = 100_000_000;
const MODULES = "node_modules";
const PROJECT_MARKS = [MODULES, "package.json", ".git"];

/**
 * Copies a folder to somewhere under `target`, with links to its context, so that hoisted dependencies and imports
 * from sibling folders resolve as they do in the original. Returns the copy.
 *
 * What the folder itself links to stays where it is, and `onLink` is told of each such path.
 */
export function mirror(given: string, target: string, onLink: (path: string) => void = () => undefined): string {
  const original = fs.realpathSync(given);
  const top = projectAround(original);
  const copied = new Set<string>();
  /** They wait until it is known what has been copied. */
  const links: string[] = [];
  /** Folders whose other entries become links, once all copies are made. */
  const context = new Set(ancestry(dirname(original)).filter((folder) => isWithin(top, folder)));

  copy(original);
  for (const link of links) copyLink(link, placeOf(link));
  for (const folder of context) linkEntries(folder);
  return placeOf(original);

  function placeOf(path: string): string {
    return join(target, basename(top), relative(top, path));
  }

  function copy(path: string): void {
    copied.add(path);
    const [stats, place] = [fs.lstatSync(path), placeOf(path)];
    if (stats.isSymbolicLink()) links.push(path);
    else if (!isReadable(path)) fs.writeFileSync(place, "", { mode: 0 });
    else if (stats.isDirectory()) copyFolder(path, place);
    // A host may refuse a pipe or a socket, and must get the chance to.
    else if (!stats.isFile()) execFileSync("mkfifo", [place]);
    // Node's own copy spins for ever if the file shrinks meanwhile, as in a save.
    else if (stats.size <= MAX_READ_BYTES) fs.writeFileSync(place, fs.readFileSync(path), { mode: stats.mode });
    else fs.copyFileSync(path, place, fs.constants.COPYFILE_FICLONE);
  }

  function copyFolder(folder: string, place: string): void {
    if (folder !== original && isPythonEnvironment(folder) && !holdsOddFile(folder)) return linkOut(folder, place);
    fs.mkdirSync(place, { recursive: true });
    for (const name of fs.readdirSync(folder)) {
      const path = join(folder, name);
      const isReport = folder === original && NOT_SOURCE.has(name);
      // TMPDIR may lie in the plugin's folder, and then so does the copy.
      if (isWithin(path, target)) continue;
      if (name === MODULES) context.add(path);
      else if (name !== ".git" && !isEditorFile(path) && !(isReport && !holdsOddFile(path))) copy(path);
    }
  }

  function copyLink(link: string, place: string): void {
    const linkTo = (path: string): void => fs.symlinkSync(relative(dirname(place), path) || ".", place);
    const real = attempt(() => fs.realpathSync(link));
    if (real === undefined) {
      // It still leads nowhere, and a write through it makes a file in the copy.
      const missing = resolve(dirname(link), fs.readlinkSync(link));
      return linkTo(isWithin(original, missing) ? placeOf(missing) : join(target, ".missing"));
    }
    if (copied.has(real)) linkTo(placeOf(real));
    else linkOut(real, place);
  }

  function linkOut(path: string, place: string): void {
    fs.symlinkSync(path, place);
    onLink(path);
  }

  /** Loaders write caches into `node_modules`, so it is linked package by package and never whole. */
  function linkEntries(folder: string): void {
    const names = attempt(() => fs.readdirSync(folder)) ?? [];
    if (names.length > 0) fs.mkdirSync(placeOf(folder), { recursive: true });
    for (const name of names) {
      const path = join(folder, name);
      const place = placeOf(path);
      if (copied.has(path) || (name === ".cache" && basename(folder) === MODULES)) continue;
      if (name === MODULES || fs.lstatSync(place, { throwIfNoEntry: false })) context.add(path);
      else fs.symlinkSync(path, place);
    }
  }
}

function projectAround(path: string): string {
  return ancestry(path).findLast((folder) => PROJECT_MARKS.some((mark) => fs.existsSync(join(folder, mark)))) ?? path;
}

/** A host that copies the whole plugin trips on a pipe or a broken link, even in a folder that the plugin never uses. */
function holdsOddFile(folder: string): boolean {
  const entries = attempt(() => fs.readdirSync(folder, { withFileTypes: true })) ?? [];
  return entries.some((entry) => {
    const path = join(folder, entry.name);
    if (entry.isSymbolicLink()) return !fs.existsSync(path);
    return entry.isDirectory() ? holdsOddFile(path) : !entry.isFile();
  });
}

function isReadable(path: string): boolean {
  return attempt(() => (fs.accessSync(path, fs.constants.R_OK), true)) ?? false;
}
