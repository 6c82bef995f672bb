import { existsSync, readdirSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { globSync } from "tinyglobby";
import { UsageError } from "../../../system/errors.ts";
import { NPM_MANIFESTS } from "../plugins/install.ts";
import { MANIFEST } from "../plugins/manifest.ts";
import { isPluginFolder, type PluginSource, readPlugin } from "../plugins/source.ts";

const SET_ASIDE = /^\.|\.bak$|\.backup-|\.disabled|^node_modules$/i;

/** The plugins of the installation in `folder`. Of two with one id the first counts, so a load path beats an install. */
export function installedPlugins(folder: string, loadPaths: string[]): PluginSource[] {
  const plugins = [
    ...loadPaths.flatMap((path) => atLoadPath(resolve(folder, path.replace(/^~(?=\/|$)/, homedir())))),
    ...pluginFoldersIn(join(folder, "extensions")),
    ...globSync(NPM_MANIFESTS, { cwd: folder, absolute: true, followSymbolicLinks: false }).toSorted().map(dirname),
  ].map(readPlugin);
  return plugins.filter((plugin) => plugins.find(({ id }) => id === plugin.id) === plugin);
}

function atLoadPath(path: string): string[] {
  const found = statSync(path, { throwIfNoEntry: false });
  if (!found) throw new UsageError(`plugins.load.paths names ${path}, which does not exist.`);
  const folder = found.isDirectory() ? path : dirname(path);
  if (isPluginFolder(folder)) return [folder];
  if (found.isDirectory()) return pluginFoldersIn(folder);
  throw new UsageError(`plugins.load.paths names the file ${path}, which has no ${MANIFEST} beside it.`);
}

function pluginFoldersIn(folder: string): string[] {
  return (existsSync(folder) ? readdirSync(folder) : [])
    .filter((name) => !SET_ASIDE.test(name))
    .toSorted()
    .map((name) => join(folder, name))
    .filter(isPluginFolder);
}
