import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { globSync } from "tinyglobby";
import { expandHome } from "../../../system/paths.ts";
import { NPM_MANIFESTS } from "../plugins/install.ts";
import { isPluginFolder, type PluginSource, readPlugin } from "../plugins/source.ts";

const SET_ASIDE = /^\.|\.bak$|\.backup-|\.disabled|^node_modules$/i;
const RETAINED = ".openclaw-retained-npm-installs";

export interface Discovered {
  plugins: PluginSource[];
  /** The workspace of each plugin that is in one, by the plugin's id. */
  workspaceOf: Map<string, string>;
  /** The folders of Claude bundles. */
  bundles: string[];
  /** Load paths that lead nowhere, and files among them that have no manifest beside them. */
  missingPaths: string[];
  looseFiles: string[];
}

/** A path as the config in `folder` means it. */
export function pathInConfig(folder: string, path: string): string {
  return resolve(folder, expandHome(path));
}

/** What is installed in `folder`. Of two plugins with one id the first counts, so a load path beats an install. */
export function discover(folder: string, loadPaths: string[], workspaces: string[]): Discovered {
  const paths = loadPaths.map((path) => pathInConfig(folder, path));
  const isFile = (path: string): boolean => statSync(path).isFile();
  const present = paths.filter(existsSync);
  const inWorkspaces = workspaces.map((workspace) => foldersIn(join(workspace, ".openclaw", "extensions")));
  const folders = [
    ...present.flatMap((path) =>
      isFile(path) ? dirname(path) : isPluginFolder(path) || isBundle(path) ? path : foldersIn(path),
    ),
    ...globSync(NPM_MANIFESTS, { cwd: folder, absolute: true, followSymbolicLinks: false })
      .toSorted()
      .map(dirname)
      .filter(isCurrent),
    ...foldersIn(join(folder, "git")).map((clone) => join(clone, "repo")),
    ...foldersIn(join(folder, "extensions")),
    ...inWorkspaces.flat(),
  ];
  const all = folders.filter(isPluginFolder).map((path) => ({ path, plugin: readPlugin(path) }));
  const first = all.filter((each) => all.find(({ plugin }) => plugin.id === each.plugin.id) === each);
  return {
    plugins: first.map(({ plugin }) => plugin),
    workspaceOf: new Map(
      first.flatMap(({ path, plugin }) => {
        const workspace = workspaces.find((_, index) => inWorkspaces[index]?.includes(path));
        return workspace && !present.includes(path) ? [[plugin.id, workspace] as const] : [];
      }),
    ),
    bundles: folders.filter((path) => !isPluginFolder(path) && isBundle(path)),
    missingPaths: paths.filter((path) => !present.includes(path)),
    looseFiles: present.filter((path) => isFile(path) && !isPluginFolder(dirname(path))),
  };
}

function isBundle(folder: string): boolean {
  return existsSync(join(folder, ".claude-plugin", "plugin.json"));
}

/** After an upgrade the host keeps the old copy for a while, and marks it in the npm project around it. */
function isCurrent(packageFolder: string): boolean {
  const project = packageFolder.slice(0, packageFolder.lastIndexOf("/node_modules/"));
  const markers = existsSync(join(project, RETAINED)) ? readdirSync(join(project, RETAINED)) : [];
  const isItsOwnProject = basename(dirname(project)) === "projects";
  return !markers.some((name) => isItsOwnProject || name.includes(basename(packageFolder)));
}

function foldersIn(folder: string): string[] {
  return (existsSync(folder) ? readdirSync(folder) : [])
    .filter((name) => !SET_ASIDE.test(name))
    .toSorted()
    .map((name) => join(folder, name));
}
