import {
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { isEditorFile, NOT_SOURCE } from "../../../system/source-files.ts";

const MAX_READ_BYTES = 100_000_000;
const PROJECT_MARKS = ["node_modules", "package.json", ".git"];

/**
 * Copies a folder to somewhere under `target`, with links to its context, so that hoisted dependencies and imports
 * from sibling folders resolve as they do in the original. Returns the copy.
 */
export function mirror(folder: string, target: string): string {
  const chain = ancestry(folder);
  const top = chain.findLast((path) => PROJECT_MARKS.some((mark) => existsSync(join(path, mark)))) ?? folder;
  const mirrored = (path: string): string => join(target, basename(top), relative(top, path));

  const copy = mirrored(folder);
  cpSync(folder, copy, {
    recursive: true,
    verbatimSymlinks: true,
    filter: (path, destination) =>
      path === folder ||
      !(NOT_SOURCE.has(relative(folder, path)) || isEditorFile(path) || copyByReading(path, destination)),
  });
  linkEntry(join(folder, "node_modules"), join(copy, "node_modules"));
  for (const ancestor of chain.slice(1, chain.indexOf(top) + 1)) {
    for (const name of readdirSync(ancestor)) {
      if (!chain.includes(join(ancestor, name))) linkEntry(join(ancestor, name), join(mirrored(ancestor), name));
    }
  }
  return copy;
}

/** Node's own copy spins for ever if the file shrinks meanwhile, as in a save. Tells whether the file was copied. */
function copyByReading(file: string, destination: string): boolean {
  const stats = lstatSync(file);
  if (!stats.isFile() || stats.size > MAX_READ_BYTES) return false;
  writeFileSync(destination, readFileSync(file), { mode: stats.mode });
  return true;
}

export function ancestry(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...ancestry(dirname(folder))];
}

/** Loaders write caches into `node_modules`, so it is linked package by package and never whole. */
function linkEntry(original: string, link: string): void {
  if (basename(original) !== "node_modules") return symlinkSync(original, link);
  if (!existsSync(original)) return;
  mkdirSync(link, { recursive: true });
  for (const name of readdirSync(original)) if (name !== ".cache") symlinkSync(join(original, name), join(link, name));
}
