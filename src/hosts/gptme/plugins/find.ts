import { existsSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { UsageError } from "../../../system/errors.ts";
import { readText } from "../../../system/files.ts";
import { foldersMatching } from "../../../system/folders.ts";
import { distinct } from "../../distinct.ts";
import { foldersNamed, isExclusion } from "../../patterns.ts";
import { type PluginSource, pythonFilesIn, readPlugin } from "./source.ts";

const IMPORTS_GPTME = /^\s*(from|import) gptme\b/m;

/** Each pattern is a folder or a glob. With none, the plugins in `root`. */
export function findPlugins(root: string, patterns: string[]): PluginSource[] {
  const wanted = patterns.every(isExclusion) ? ["."] : patterns;
  const folders = foldersNamed(root, wanted).flatMap(({ pattern, folders: named }) => {
    const found = named.flatMap(pluginFoldersAt);
    if (found.length > 0) return found;
    throw new UsageError(
      `There is no gptme plugin at ${resolve(root, pattern)}: that would be a folder with Python code that imports gptme.`,
    );
  });
  return distinct(folders.map(readPlugin));
}

export function holdsPlugins(folder: string): boolean {
  return pluginFoldersAt(folder).length > 0;
}

/** The folder itself, or else the plugins right inside it, as gptme's own `paths` takes either. */
function pluginFoldersAt(folder: string): string[] {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  if (isPlugin(folder)) return [folder];
  return foldersMatching(folder, ["*"]).filter(isPlugin);
}

/** One with loose modules counts too, although gptme would not load it: the run then says why. */
function isPlugin(folder: string): boolean {
  const has = (file: string): boolean => existsSync(join(folder, file));
  const loose = ["*.py", "{tools,hooks,commands}/*.py"];
  const patterns = has("__init__.py")
    ? undefined
    : has("pyproject.toml")
      ? [...loose, "src/**/*.py", "*/{tools,hooks}/*.py"]
      : loose;
  return pythonFilesIn(folder, patterns).some((file) => IMPORTS_GPTME.test(readText(file)));
}
