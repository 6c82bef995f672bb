import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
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
 * For code that will run in the copy, `reached` lists what it loads from elsewhere. That is then copied too, as is
 * whatever a link leads to, so that no write there gets back to the original.
 */
export function mirror(folder: string, target: string, reached?: string[]): string {
  return new Mirror(fs.realpathSync(folder), target, reached !== undefined).fill(reached ?? []);
}

class Mirror {
  readonly #folder: string;
  readonly #target: string;
  readonly #top: string;
  readonly #copiesLinked: boolean;
  readonly #copied = new Set<string>();
  /** Folders whose other entries become links, once all copies are made. */
  readonly #context = new Set<string>();

  constructor(folder: string, target: string, copiesLinked: boolean) {
    this.#folder = folder;
    this.#target = target;
    this.#top = projectAround(folder);
    this.#copiesLinked = copiesLinked;
  }

  fill(reached: string[]): string {
    for (const path of [this.#folder, ...reached]) this.#copyInContext(path);
    for (const folder of this.#context) this.#linkEntries(folder);
    return this.#placeOf(this.#folder);
  }

  #placeOf(path: string): string {
    return isWithin(this.#top, path)
      ? join(this.#target, basename(this.#top), relative(this.#top, path))
      : join(this.#target, ".elsewhere", path);
  }

  #copyInContext(path: string): void {
    const top = isWithin(this.#top, path) ? this.#top : projectAround(path);
    const around = ancestry(dirname(path));
    // Behind a link of the copy's, the path has been copied already or is meant to be the original.
    if (around.some((folder) => isLink(this.#placeOf(folder)))) return;
    for (const folder of around) if (isWithin(top, folder) && !this.#copied.has(folder)) this.#context.add(folder);
    fs.mkdirSync(dirname(this.#placeOf(path)), { recursive: true });
    this.#copy(path, fs.realpathSync(path) !== path);
  }

  #copy(path: string, isBehindLink = false): void {
    if (this.#copied.has(path)) return;
    this.#copied.add(path);
    const [stats, place] = [fs.lstatSync(path), this.#placeOf(path)];
    if (isBehindLink || stats.isSymbolicLink()) this.#copyLink(path, place);
    else if (!isReadable(path)) fs.writeFileSync(place, "", { mode: 0 });
    else if (stats.isDirectory()) this.#copyFolder(path, place);
    // A host may refuse a pipe or a socket, and must get the chance to.
    else if (!stats.isFile()) execFileSync("mkfifo", [place]);
    // Node's own copy spins for ever if the file shrinks meanwhile, as in a save.
    else if (stats.size <= MAX_READ_BYTES) fs.writeFileSync(place, fs.readFileSync(path), { mode: stats.mode });
    else fs.copyFileSync(path, place, fs.constants.COPYFILE_FICLONE);
  }

  #copyFolder(folder: string, place: string): void {
    if (folder !== this.#folder && !fs.existsSync(place) && isPythonEnvironment(folder) && !holdsOddFile(folder))
      return fs.symlinkSync(folder, place);
    fs.mkdirSync(place, { recursive: true });
    this.#context.delete(folder);
    const isDependency = !isWithin(this.#folder, folder) && folder.split(sep).includes(MODULES);
    for (const name of fs.readdirSync(folder)) {
      const path = join(folder, name);
      const isReport = folder === this.#folder && NOT_SOURCE.has(name);
      if (name === MODULES && !isDependency) this.#context.add(path);
      else if (name !== ".git" && !isEditorFile(path) && !(isReport && !holdsOddFile(path))) this.#copy(path);
    }
  }

  #copyLink(link: string, place: string): void {
    // Paths through this link were copied before it, so it stands as a folder.
    if (fs.existsSync(place)) return void this.#context.add(link);
    const linkTo = (path: string): void => fs.symlinkSync(relative(dirname(place), path) || ".", place);
    const real = attempt(() => fs.realpathSync(link));
    if (real === undefined) {
      // It still leads nowhere, and a write through it makes a file in the copy.
      const missing = resolve(dirname(link), fs.readlinkSync(link));
      return linkTo(isWithin(this.#folder, missing) ? this.#placeOf(missing) : join(this.#target, ".missing"));
    }
    const isOwn = isWithin(this.#folder, real) && !relative(this.#folder, real).split(sep).includes(MODULES);
    const isAround = isWithin(real, this.#folder);
    // A device cannot be copied, and a folder around the project may be the whole disk.
    const isCopyable = !isOdd(fs.statSync(real)) && (!isAround || isWithin(this.#top, real));
    if (!isOwn && !(this.#copiesLinked && isCopyable)) return fs.symlinkSync(real, place);
    linkTo(this.#placeOf(real));
    if (!isAround) this.#copyInContext(real);
  }

  /** Loaders write caches into `node_modules`, so it is linked package by package and never whole. */
  #linkEntries(folder: string): void {
    const names = attempt(() => fs.readdirSync(folder)) ?? [];
    if (names.length > 0) fs.mkdirSync(this.#placeOf(folder), { recursive: true });
    for (const name of names) {
      const path = join(folder, name);
      const place = this.#placeOf(path);
      if (this.#copied.has(path) || (name === ".cache" && basename(folder) === MODULES)) continue;
      if (name === MODULES || fs.lstatSync(place, { throwIfNoEntry: false })) this.#context.add(path);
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
    return entry.isDirectory() ? holdsOddFile(path) : isOdd(entry);
  });
}

function isOdd(entry: fs.Stats | fs.Dirent): boolean {
  return !entry.isFile() && !entry.isDirectory();
}

function isLink(path: string): boolean {
  return attempt(() => fs.lstatSync(path).isSymbolicLink()) ?? false;
}

function isReadable(path: string): boolean {
  return attempt(() => (fs.accessSync(path, fs.constants.R_OK), true)) ?? false;
}
