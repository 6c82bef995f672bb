import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { globSync } from "tinyglobby";
import { messageOf } from "../../../system/errors.ts";
import { readText } from "../../../system/files.ts";
import type { Plugin } from "../../plugin.ts";
import { type Needs, needsOf, NO_NEEDS } from "./needs.ts";
import { projectAt } from "./project-file.ts";

export interface PluginSource extends Plugin {
  /** The names under which Python imports it. */
  packages: string[];
  needs: Needs;
  /** What its project gives gptme once it is installed: by group and then by name, where each object is. */
  entryPoints?: Record<string, Record<string, unknown>>;
  /** It is a `src/` project whose tools gptme finds only if the folder around it is in `paths`. */
  needsParentListed: boolean;
  /** Present for gptme's own tools. */
  builtins?: string[];
  /** Where its dependencies are, once they are installed. */
  sitePackages?: string;
}

/** Hidden folders hold Python environments and caches, and a `.env` file holds the user's real keys. */
export const NOT_SOURCE = /^(\.(env.*|git|venv|tox|\w+_cache)|venv|__pycache__|node_modules|\w+-report|test-results)$/;

export function readPlugin(path: string): PluginSource {
  const folder = realpathSync(path);
  const has = (file: string): boolean => existsSync(join(folder, file));
  const isProject = !has("__init__.py") && has("pyproject.toml") && has("src");
  const inner = globSync(isProject ? "src/*/__init__.py" : "*/__init__.py", { cwd: folder });
  const packages = has("__init__.py") ? [basename(folder)] : inner.map((file) => basename(dirname(file)));
  const plugin: PluginSource = {
    id: basename(folder),
    folder,
    shownAs: folder,
    declaredTools: undefined,
    // Python holds one package of each name.
    exclusiveKinds: packages.filter((name) => !/^tests?$/.test(name)),
    packages,
    needs: NO_NEEDS,
    needsParentListed: isProject && globSync("src/*/tools/[!_]*.py", { cwd: folder }).length === 0,
  };
  try {
    const isInProject = has("__init__.py") && !has("pyproject.toml") && !has("requirements.txt");
    const groups = Object.entries(projectAt(folder).project["entry-points"]);
    const entryPoints = Object.fromEntries(groups.filter(([group]) => group.startsWith("gptme.")));
    return { ...plugin, entryPoints, needs: needsOf(isInProject ? projectAround(folder) : folder) };
  } catch (error) {
    return { ...plugin, failure: { kind: "rejected", detail: `a pyproject.toml cannot be read: ${messageOf(error)}` } };
  }
}

export function builtinPlugin(builtins: string[]): PluginSource {
  const common = { id: "gptme", folder: "", shownAs: "gptme/tools", declaredTools: undefined, exclusiveKinds: [] };
  return { ...common, packages: [], needs: NO_NEEDS, needsParentListed: false, builtins };
}

export function pythonFilesIn(folder: string, patterns = ["**/*.py"]): string[] {
  const ignore = ["**/{venv,site-packages,node_modules,tests,test}/**"];
  return globSync(patterns, { cwd: folder, absolute: true, ignore, deep: 6 });
}

export function ownCode({ folder, builtins }: PluginSource): string {
  return (builtins ? [] : pythonFilesIn(folder)).map(readText).join("\n");
}

function projectAround(packageFolder: string): string {
  const parent = dirname(packageFolder);
  return basename(parent) === "src" ? dirname(parent) : parent;
}
