import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import { ancestry } from "../../../system/paths.ts";
import { isObject } from "../../../system/values.ts";
import { importedPaths } from "./imports.ts";
import { type PluginSource, readPackageJson } from "./source.ts";

const LISTS = ["dependencies", "optionalDependencies", "peerDependencies"];

/** What a plugin loads: the files that it imports, and the packages that it imports or lists, with theirs. */
export function reachedPaths(plugin: Pick<PluginSource, "folder" | "entries">): string[] {
  const imported = importedPaths(plugin).map((path) =>
    basename(path) === "package.json" && path.split(sep).includes("node_modules") ? dirname(path) : path,
  );
  const paths = new Set([plugin.folder, ...imported.filter(existsSync)]);
  for (const path of paths) for (const place of dependenciesOf(realpathSync(path))) paths.add(place);
  return [...paths];
}

function dependenciesOf(folder: string): string[] {
  const packageJson = readPackageJson(folder);
  return (
    LISTS.map((list) => packageJson?.[list])
      .flatMap((list) => (isObject(list) ? Object.keys(list) : []))
      // The host answers for its own package.
      .filter((name) => name !== "openclaw")
      .flatMap(
        (name) =>
          ancestry(folder)
            .map((ancestor) => join(ancestor, "node_modules", name))
            .find(existsSync) ?? [],
      )
  );
}
