import { existsSync, realpathSync, statSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join, resolve, sep } from "node:path";
import { readText } from "../../../system/files.ts";
import { ancestry, isWithin } from "../../../system/paths.ts";
import { isObject } from "../../../system/values.ts";
import { bundlerOf, type PluginSource, readPackageJson } from "./source.ts";

/** It needs no parser, so it also reads a file with a syntax error. A match in a comment only adds a path. */
const SPECIFIER = /\b(?:from|import|require)\s*\(?\s*["'`]([^"'`\s]{1,300})["'`]/g;
const CODE = /\.[cm]?[jt]sx?$/;
const ENDINGS = [".ts", ".tsx", ".mts", ".cts", ".js", ".mjs", ".cjs", ".json"];

/**
 * The paths on which a plugin's imports depend, wherever they are: files, the folders of linked packages, and the
 * package.json of installed ones. For an import that is missing, they are the places where it may appear.
 */
export function importedPaths({ folder, entries }: Pick<PluginSource, "folder" | "entries">): string[] {
  const paths = new Set<string>();
  const followed = new Set<string>();
  const isNew = (path: string): boolean => !followed.has(path) && Boolean(followed.add(path));
  const isBundled = bundlerOf(folder) !== undefined;

  const addFile = (path: string): void => {
    // What a bundled plugin imports from outside its folder is the host.
    if (isBundled && !isWithin(folder, path)) return;
    paths.add(path);
    if (!CODE.test(path) || !isFile(path)) return;
    const file = realpathSync(path);
    if (!isNew(file)) return;
    for (const [, specifier = ""] of readText(file).matchAll(SPECIFIER)) {
      if (/^[./]/.test(specifier)) filesAt(resolve(dirname(file), specifier)).forEach(addFile);
      else addPackage(specifier, dirname(file));
    }
  };
  const addPackage = (specifier: string, from: string): void => {
    const name = /^(@[\w.-]+\/)?[\w.-]+(?=\/|$)/.exec(specifier)?.[0];
    // The host answers for its own package.
    if (!name || name === "openclaw" || isBuiltin(specifier)) return;
    const places = ancestry(from).map((ancestor) => join(ancestor, "node_modules", name));
    for (const place of places) paths.add(join(place, "package.json"));
    const found = places.find(existsSync);
    const linked = found && realpathSync(found);
    if (!linked || linked.split(sep).includes("node_modules") || !isNew(linked)) return;
    paths.add(linked);
    const dependencies = readPackageJson(linked)?.dependencies;
    for (const dependency of Object.keys(isObject(dependencies) ? dependencies : {})) addPackage(dependency, linked);
  };

  for (const entry of entries) addFile(join(folder, entry));
  return [...paths];
}

const codeByEntries = new WeakMap<string[], string>();

/** The text of the files that a plugin's entry leads to, apart from packages. */
export function ownCode(source: Pick<PluginSource, "folder" | "entries">): string {
  const code =
    codeByEntries.get(source.entries) ??
    importedPaths(source)
      .filter(
        (path) =>
          /\.([cm]?[jt]sx?|json)$/.test(path) && !/(package|openclaw\.plugin)\.json$/.test(path) && isFile(path),
      )
      .map(readText)
      .join("\n");
  codeByEntries.set(source.entries, code);
  return code;
}

/** The host's loader takes an import with no ending, and a .js for a .ts. */
function filesAt(path: string): string[] {
  const stems = [path.replace(CODE, ""), join(path, "index")];
  const candidates = [path, ...stems.flatMap((stem) => ENDINGS.map((ending) => stem + ending))];
  const found = candidates.filter(isFile);
  return found.length > 0 ? found : candidates.filter((candidate) => !existsSync(candidate));
}

function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}
