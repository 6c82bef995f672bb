import { dirname, resolve } from "node:path";
import { globSync } from "tinyglobby";
import { unique } from "./values.ts";

/** The folders that some globs match, linked ones included, outside `node_modules`. A leading `!` excludes. */
export function foldersMatching(root: string, patterns: string[]): string[] {
  // The library goes through a link to a folder without listing it, so folders are found by what is in them.
  const contents = globSync(
    patterns.map((pattern) => `${pattern.replace(/\/+$/, "")}/${pattern.startsWith("!") ? "**" : "*"}`),
    { cwd: root, onlyFiles: false, absolute: true, expandDirectories: false, ignore: ["**/node_modules/**"] },
  );
  return unique(contents.map((path) => dirname(resolve(path)))).toSorted();
}
