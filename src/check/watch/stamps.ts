import { type BigIntStats, fstatSync, lstatSync, readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { isEditorFile, isPythonEnvironment, NOT_SOURCE } from "../../system/source-files.ts";
import { attempt } from "../../system/values.ts";

/** For each file, a text that changes whenever the file is written or replaced. */
export type Stamps = Map<string, string>;

/** Stamps these files, and the sources in these folders. What does not exist, or goes while it is looked at, has no stamp. */
export function stampsOf(paths: string[], reportFolder: string): Stamps {
  const stamps: Stamps = new Map();
  // `check --watch > out.txt` must not set itself off.
  const ownOutput = [1, 2].map((descriptor) => identity(fstatSync(descriptor, { bigint: true })));
  const visit = (path: string, isGiven: boolean): void => {
    const stats = attempt(() => statSync(path, { bigint: true, throwIfNoEntry: false }));
    if (stats?.isFile() && !ownOutput.includes(identity(stats)))
      stamps.set(path, `${identity(stats)} ${stats.size} ${stats.mtimeNs} ${stats.ctimeNs}`);
    // A link to a folder may lead anywhere. What is imported through one is given by its own path.
    if (!stats?.isDirectory() || (!isGiven && attempt(() => lstatSync(path))?.isSymbolicLink())) return;
    if (!isGiven && isPythonEnvironment(path)) return;
    for (const name of attempt(() => readdirSync(path)) ?? []) {
      const inner = join(path, name);
      if (inner !== reportFolder && isSource(inner)) visit(inner, false);
    }
  };
  for (const path of paths) visit(path, true);
  return stamps;
}

/** The files that were added, written or removed. */
export function differences(before: Stamps, after: Stamps): string[] {
  return [...new Set([...before.keys(), ...after.keys()])].filter((path) => before.get(path) !== after.get(path));
}

function isSource(path: string): boolean {
  return !NOT_SOURCE.has(basename(path)) && !isEditorFile(path) && !path.endsWith(".log");
}

function identity({ dev, ino }: BigIntStats): string {
  return `${dev}:${ino}`;
}
