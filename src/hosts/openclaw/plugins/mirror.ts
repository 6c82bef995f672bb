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
export function mirror(folder: string, target: string, onLink: (path: string) => void = () => undefined): string {
  return new Mirror(fs.realpathSync(folder), target, onLink).fill();
}

class Mirror {
  readonly #folder: string;
  readonly #target: string;
  readonly #top: string;
  readonly #onLink: (path: string) => void;
  readonly #copied = new Set<string>();
  /** They wait until it is known what has been copied. */
  readonly #links: string[] = [];
  /** Folders whose other entries become links, once all copies are made. */
  readonly #context = new Set<string>();

  constructor(folder: string, target: string, onLink: (path: string) => void) {
    this.#folder = folder;
    this.#target = target;
    this.#top = projectAround(folder);
    this.#onLink = onLink;
  }

  fill(): string {
    for (const folder of ancestry(dirname(this.#folder))) if (isWithin(this.#top, folder)) this.#context.add(folder);
    this.#copy(this.#folder);
    for (const link of this.#links) this.#copyLink(link, this.#placeOf(link));
    for (const folder of this.#context) this.#linkEntries(folder);
    return this.#placeOf(this.#folder);
  }

  #placeOf(path: string): string {
    return join(this.#target, basename(this.#top), relative(this.#top, path));
  }

  #copy(path: string): void {
    this.#copied.add(path);
    const [stats, place] = [fs.lstatSync(path), this.#placeOf(path)];
    if (stats.isSymbolicLink()) this.#links.push(path);
    else if (!isReadable(path)) fs.writeFileSync(place, "", { mode: 0 });
    else if (stats.isDirectory()) this.#copyFolder(path, place);
    // A host may refuse a pipe or a socket, and must get the chance to.
    else if (!stats.isFile()) execFileSync("mkfifo", [place]);
    // Node's own copy spins for ever if the file shrinks meanwhile, as in a save.
    else if (stats.size <= MAX_READ_BYTES) fs.writeFileSync(place, fs.readFileSync(path), { mode: stats.mode });
    else fs.copyFileSync(path, place, fs.constants.COPYFILE_FICLONE);
  }

  #copyFolder(folder: string, place: string): void {
    if (folder !== this.#folder && isPythonEnvironment(folder) && !holdsOddFile(folder))
      return this.#linkOut(folder, place);
    fs.mkdirSync(place, { recursive: true });
    for (const name of fs.readdirSync(folder)) {
      const path = join(folder, name);
      const isReport = folder === this.#folder && NOT_SOURCE.has(name);
      if (name === MODULES) this.#context.add(path);
      else if (name !== ".git" && !isEditorFile(path) && !(isReport && !holdsOddFile(path))) this.#copy(path);
    }
  }

  #copyLink(link: string, place: string): void {
    const linkTo = (path: string): void => fs.symlinkSync(relative(dirname(place), path) || ".", place);
    const real = attempt(() => fs.realpathSync(link));
    if (real === undefined) {
      // It still leads nowhere, and a write through it makes a file in the copy.
      const missing = resolve(dirname(link), fs.readlinkSync(link));
      return linkTo(isWithin(this.#folder, missing) ? this.#placeOf(missing) : join(this.#target, ".missing"));
    }
    if (this.#copied.has(real)) linkTo(this.#placeOf(real));
    else this.#linkOut(real, place);
  }

  #linkOut(path: string, place: string): void {
    fs.symlinkSync(path, place);
    this.#onLink(path);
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

function isReadable(path: string): boolean {
  return attempt(() => (fs.accessSync(path, fs.constants.R_OK), true)) ?? false;
}
