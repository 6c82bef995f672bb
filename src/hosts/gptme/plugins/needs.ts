// No installer can leave out gptme and import a project from its folder, so the kit sorts those out. Every other
// requirement reaches the installer as it is written, or else the run stops.
import { existsSync, lstatSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { unique } from "../../../system/values.ts";
import { ofPoetry } from "./poetry.ts";
import { hasUvIndex, packageOf, projectAt, uvSourceOf } from "./project-file.ts";
import { linesOf } from "./requirements-file.ts";

/** What a plugin's files say that it depends on, apart from gptme. */
export interface Needs {
  /** The project's folder, where relative paths start. */
  folder: string;
  /** The lines of one requirements file, with its options. */
  lines: string[];
  /** By name, the folder of each dependency that is a project beside it. It is imported from there. */
  localProjects: Record<string, string>;
  /** The `pyproject.toml` files whose dependencies only uv can read. */
  uvProjects: string[];
  /** The only one that would look in the project's own index. */
  installer?: "pip" | "uv";
  /** Sources that neither pip nor uv would use. */
  unusable: string[];
  /** The names of the packages in its extras. */
  optional: string[];
}

export const NO_NEEDS: Needs = {
  folder: "",
  lines: [],
  localProjects: {},
  uvProjects: [],
  unusable: [],
  optional: [],
};

const DEFAULT_INDEX = /^(-i|--index-url)/;
const PATH_IN_LINE = /^(?:[\w.-]+(?:\[.*\])?\s*@\s*)?((?:file:|[./]).*?)\s*(?:$|[[;]|\s--)/;

/** Throws if a `pyproject.toml` or a requirements file cannot be read. */
export function needsOf(folder: string): Needs {
  const { project } = projectAt(folder);
  const optional = Object.values(project["optional-dependencies"]).flat().map(packageOf);
  const needs = { ...structuredClone(NO_NEEDS), folder, optional };
  if (project.name) needs.localProjects[packageOf(project.name)] = folder;
  gather(needs, folder, []);

  // pip lets such a line override its settings, and uv does not.
  const indexes = unique(needs.lines.filter((line) => DEFAULT_INDEX.test(line)));
  const isForUv = hasUvIndex(folder) || needs.uvProjects.length > 0;
  if (indexes.length + Number(isForUv) > 1)
    needs.unusable.push("an --index-url together with another one, or with uv's own sources");
  // Once one line has a hash, pip wants one on every line for that package.
  const hashed = needs.lines.filter((line) => line.includes("--hash")).map(packageOf);
  const lines = needs.lines.filter((line) => {
    const name = packageOf(line);
    return !name || (!Object.hasOwn(needs.localProjects, name) && hashed.includes(name) === line.includes("--hash"));
  });
  return { ...needs, lines, installer: isForUv ? "uv" : indexes.length > 0 ? "pip" : undefined };
}

/** Where Python finds the projects beside a plugin. It may read them, so no other kind of folder counts. */
export function importFolders({ folder, localProjects }: Needs): string[] {
  return Object.values(localProjects)
    .filter((local) => local !== folder && ["pyproject.toml", "setup.py"].some((file) => existsSync(join(local, file))))
    .map((local) =>
      lstatSync(join(local, "src"), { throwIfNoEntry: false })?.isDirectory() ? join(local, "src") : local,
    );
}

function gather(needs: Needs, folder: string, extras: string[]): void {
  const file = join(folder, "pyproject.toml");
  const { project, tool } = projectAt(folder);
  const listed = linesOf(join(folder, "requirements.txt"), folder);
  const poetry = ofPoetry(tool.poetry);
  // An exported requirements.txt says in pip's words what other tools' tables say.
  if (!listed.some((line) => /^(-i|--(extra-)?index-url)/.test(line)))
    for (const name of [...poetry.indexes, ...[...tool.pdm.source, ...tool.rye.sources].map((index) => index.name)])
      if (!/^pypi$/i.test(name)) needs.unusable.push(`the index "${name}" in ${file}`);
  for (const name of poetry.addressed)
    if (!listed.some((line) => packageOf(line) === name && line.includes("://")))
      needs.unusable.push(`the address of "${name}" in ${file}`);

  const inExtras = extras.flatMap((extra) => project["optional-dependencies"][extra] ?? []);
  for (const line of [...project.dependencies, ...inExtras, ...poetry.lines, ...listed]) {
    const name = packageOf(line);
    if (name === "gptme") continue;
    const source = uvSourceOf(name, folder);
    const written = PATH_IN_LINE.exec(line)?.[1] ?? "";
    const path = source?.path ?? (written && pathOf(written, folder));
    if (path && !statSync(path, { throwIfNoEntry: false })?.isFile()) {
      const isNew = ![needs.folder, ...Object.values(needs.localProjects)].includes(path);
      if (isNew || name) needs.localProjects[name || packageOf(projectAt(path).project.name || basename(path))] = path;
      if (isNew) gather(needs, path, /\[(.*?)\]/.exec(line)?.[1]?.split(/\s*,\s*/) ?? []);
    } else if (!source) needs.lines.push(path ? line.replace(written, () => pathToFileURL(path).href) : line);
    else if (project.dependencies.map(packageOf).includes(name)) needs.uvProjects.push(file);
    else needs.unusable.push(`the source of "${name}", which is not among the dependencies in ${file}`);
  }
}

function pathOf(written: string, folder: string): string {
  return resolve(
    folder,
    written.startsWith("file:") ? fileURLToPath(new URL(written, pathToFileURL(`${folder}/`))) : written,
  );
}
