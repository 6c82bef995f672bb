import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { assertNoLinkOut } from "./paths.ts";

const sharedFolders = new Set<string>();

/** Notes that the code under test writes in a folder too, and so may put links there. */
export function shareFolder(folder: string): void {
  sharedFolders.add(folder);
}

export function readText(file: string): string {
  return new TextDecoder().decode(readFileSync(file));
}

/** For JSON that the kit has written itself. */
export function readIfThere<Content>(file: string): Content | undefined {
  return existsSync(file) ? (JSON.parse(readText(file)) as Content) : undefined;
}

/** A reader sees the old content or the new, never a part. */
export function writeWhole(file: string, content: string | Uint8Array): void {
  for (const folder of sharedFolders) assertNoLinkOut(folder, dirname(file));
  mkdirSync(dirname(file), { recursive: true });
  const draft = `${file}.${process.pid}.draft`;
  try {
    writeFileSync(draft, content, { flag: "wx" });
    renameSync(draft, file);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}

export function writeJson(file: string, value: unknown): void {
  writeWhole(file, `${JSON.stringify(value, null, 2)}\n`);
}
