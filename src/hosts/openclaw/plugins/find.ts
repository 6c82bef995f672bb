import { existsSync } from "node:fs";
import { join } from "node:path";
import { parse as parseYaml } from "yaml";
import { z } from "zod";
import { messageOf, UsageError } from "../../../system/errors.ts";
import { readText } from "../../../system/files.ts";
import { foldersMatching } from "../../../system/folders.ts";
import { attempt } from "../../../system/values.ts";
import { distinct } from "../../distinct.ts";
import { foldersNamed } from "../../patterns.ts";
import { MANIFEST } from "./manifest.ts";
import { isPluginFolder, looksLikePlugin, type PluginSource, readPackageJson, readPlugin } from "./source.ts";

const workspaceList = z
  .union([z.array(z.string()), z.object({ packages: z.array(z.string()) }).transform(({ packages }) => packages)])
  .catch([]);

/** The plugins that the settings name; with none named, those in the project's folder. */
export function findPlugins(root: string, patterns: string[]): PluginSource[] {
  if (patterns.length === 0) return pluginsAt(root);
  const folders = foldersNamed(root, patterns).flatMap(({ pattern, isGlob, folders: named }) => {
    const found = named.filter(isGlob && !pattern.includes("**") ? looksLikePlugin : isPluginFolder);
    if (found.length > 0) return found;
    throw new UsageError(
      `The setting plugins has "${pattern}", which matches no folder with an ${MANIFEST} (from ${root}).`,
    );
  });
  return distinct(folders.map(readPlugin));
}

/** The plugin in a folder, or else those among its npm or pnpm workspaces. */
export function pluginsAt(folder: string): PluginSource[] {
  const folders = pluginFoldersAt(folder);
  if (folders.length > 0) return distinct(folders.map(readPlugin));
  throw new UsageError(`There is no plugin at ${folder}: neither it nor a workspace of it has an ${MANIFEST}.`);
}

export function holdsPlugins(folder: string): boolean {
  return Boolean(attempt(() => pluginFoldersAt(folder).length));
}

function pluginFoldersAt(folder: string): string[] {
  return isPluginFolder(folder) ? [folder] : foldersMatching(folder, workspacesOf(folder)).filter(isPluginFolder);
}

function workspacesOf(folder: string): string[] {
  const pnpm = join(folder, "pnpm-workspace.yaml");
  if (!existsSync(pnpm)) {
    const [file, packageJson] = [join(folder, "package.json"), readPackageJson(folder)];
    if (!packageJson && existsSync(file)) throw new UsageError(`${file} is not valid JSON, so it leads to no plugin.`);
    return workspaceList.parse(packageJson?.workspaces);
  }
  try {
    return workspaceList.parse(parseYaml(readText(pnpm)));
  } catch (error) {
    throw new UsageError(`${pnpm} cannot be read: ${messageOf(error)}`);
  }
}
