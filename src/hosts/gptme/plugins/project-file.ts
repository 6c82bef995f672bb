import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { parse } from "smol-toml";
import { z } from "zod";
import { readText } from "../../../system/files.ts";
import { foldersMatching } from "../../../system/folders.ts";
import { ancestry } from "../../../system/paths.ts";
import { attempt, isObject } from "../../../system/values.ts";

const texts = z.array(z.string()).default([]);
const table = z.record(z.string(), z.unknown()).default({});
const indexes = z.array(z.looseObject({ name: z.string().default("") })).default([]);
const uv = z.looseObject({ sources: table, index: indexes, workspace: z.object({ members: texts }).optional() });
const projectFile = z.object({
  project: z
    .object({
      name: z.string().default(""),
      dependencies: texts,
      "entry-points": z.record(z.string(), z.record(z.string(), z.unknown())).default({}),
      "optional-dependencies": z.record(z.string(), texts).default({}),
    })
    .prefault({}),
  tool: z
    .object({
      uv: uv.prefault({}),
      poetry: z.object({ dependencies: table, source: indexes }).prefault({}),
      pdm: z.object({ source: indexes }).prefault({}),
      rye: z.object({ sources: indexes }).prefault({}),
    })
    .prefault({}),
});
export type ProjectFile = z.output<typeof projectFile>;

export function projectAt(folder: string): ProjectFile {
  return projectFile.parse(tomlIn(join(folder, "pyproject.toml")));
}

/** A requirement's name, spelled as PyPI compares names. An option or a path has none. */
export function packageOf(requirement: string): string {
  return (/(?<=#egg=)[\w.-]+|^\w[\w.-]*(?![\w.+:-])/.exec(requirement.trim())?.[0] ?? "")
    .toLowerCase()
    .replaceAll(/[_.-]+/g, "-");
}

export function workspaceAround(folder: string): string | undefined {
  return ancestry(folder).find((path) => attempt(() => projectAt(path).tool.uv.workspace));
}

/** What uv's table says of a dependency, if anything, with its path if it is on this disk. */
export function uvSourceOf(name: string, folder: string): { path?: string } | undefined {
  const workspace = workspaceAround(folder);
  for (const owner of [folder, workspace ?? folder]) {
    const source = Object.entries(projectAt(owner).tool.uv.sources).find(([key]) => packageOf(key) === name)?.[1];
    // A stranger may own the name of a missing member on PyPI, so that gets a path too.
    if (isObject(source) && source.workspace) return { path: memberOf(workspace, name) ?? join(owner, name) };
    if (source) return isObject(source) && typeof source.path === "string" ? { path: resolve(owner, source.path) } : {};
  }
  return undefined;
}

function memberOf(workspace: string | undefined, name: string): string | undefined {
  const members = workspace ? (projectAt(workspace).tool.uv.workspace?.members ?? []) : [];
  return [workspace ?? [], foldersMatching(workspace ?? ".", members)]
    .flat()
    .find((folder) => attempt(() => packageOf(projectAt(folder).project.name)) === name);
}

/** Whether uv, started in the folder, may find an index in a project's files. An explicit one serves only a source. */
export function hasUvIndex(folder: string): boolean {
  return ancestry(folder)
    .flatMap((path) => [attempt(() => projectAt(path).tool.uv), attempt(() => uv.parse(tomlIn(join(path, "uv.toml"))))])
    .some(
      (settings) =>
        settings?.index.some(({ explicit }) => !explicit) ||
        /"((extra-)?index-url|find-links|no-index)":/.test(JSON.stringify(settings ?? {})),
    );
}

function tomlIn(file: string): unknown {
  return existsSync(file) ? parse(readText(file)) : {};
}
