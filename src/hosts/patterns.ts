import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { foldersMatching } from "../system/folders.ts";

export function isExclusion(pattern: string): boolean {
  return pattern.startsWith("!");
}

/** The folders that each pattern names: its own path, or else what it matches as a glob and no exclusion does. */
export function foldersNamed(
  root: string,
  patterns: string[],
): { pattern: string; isGlob: boolean; folders: string[] }[] {
  return patterns
    .filter((pattern) => !isExclusion(pattern))
    .map((pattern) => {
      const isGlob = !existsSync(resolve(root, pattern));
      const folders = isGlob
        ? foldersMatching(root, [pattern, ...patterns.filter(isExclusion)])
        : [resolve(root, pattern)];
      return { pattern, isGlob, folders };
    });
}
