import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { parse } from "smol-toml";
import { z } from "zod";
import { readText } from "../../../system/files.ts";
import { foldersMatching } from "../../../system/folders.ts";
import { attempt, unique } from "../../../system/values.ts";

/** What a plugin's files say that it depends on, apart from gptme. */
export interface Needs {
  requirements: string[];
  /** Folders to import from, for dependencies that are projects beside it. */
  localProjects: string[];
  /** The names of the packages in its extras. */
  optional: string[];
}

const texts = z.array(z.string()).default([]);
const source = z.object({ path: z.string(), workspace: z.boolean(), git: z.string(), url: z.string() }).partial();
const uv = z.object({
  sources: z.record(z.string(), source.catch({})).default({}),
  workspace: z.object({ members: texts }).optional(),
});
const poetryVersion = z.union([
  z.string(),
  z.object({ version: z.string().optional(), optional: z.boolean().optional() }),
]);
const poetry = z.object({ dependencies: z.record(z.string(), poetryVersion.catch("*")).default({}) });
const projectFile = z.object({
  project: z
    .object({
      name: z.string().default(""),
      dependencies: texts,
      "optional-dependencies": z.record(z.string(), texts).default({}),
    })
    .prefault({}),
  tool: z.object({ uv: uv.prefault({}), poetry: poetry.prefault({}) }).prefault({}),
});
type ProjectFile = z.output<typeof projectFile>;

/** Throws if a `pyproject.toml` cannot be read. */
export function needsOf(folder: string, seen = new Set([folder])): Needs {
  const { project, tool } = projectAt(folder);
  const needs: Needs = {
    requirements: [],
    localProjects: [],
    optional: Object.values(project["optional-dependencies"]).flat().map(packageOf),
  };
  const workspace = workspaceAround(folder);
  const sources = { ...(workspace && projectAt(workspace).tool.uv.sources), ...tool.uv.sources };
  for (const requirement of [...project.dependencies, ...ofPoetry(tool.poetry), ...listedIn(folder)]) {
    const name = packageOf(requirement);
    const {
      path,
      git,
      url,
      workspace: isMember,
    } = Object.entries(sources).find(([key]) => packageOf(key) === name)?.[1] ?? {};
    // A stranger may own such a name on PyPI, so a project beside this one is never looked for there.
    const local = path ? resolve(folder, path) : isMember ? memberOf(workspace, name) : undefined;
    if (name === "gptme" || (isMember && !local) || (local && seen.has(local))) continue;
    const inner = local && needsOf(local, seen.add(local));
    const address = url ?? (git && `git+${git}`);
    needs.requirements.push(...(inner ? inner.requirements : [address ? `${name} @ ${address}` : requirement]));
    if (inner)
      needs.localProjects.push(existsSync(join(local, "src")) ? join(local, "src") : local, ...inner.localProjects);
  }
  return { ...needs, requirements: unique(needs.requirements).toSorted() };
}

/** A requirement's name, spelled as PyPI compares names. */
export function packageOf(requirement: string): string {
  return (/^[\w.-]+/.exec(requirement.trim())?.[0] ?? "").toLowerCase().replaceAll(/[_.-]+/g, "-");
}

function projectAt(folder: string): ProjectFile {
  const file = join(folder, "pyproject.toml");
  return projectFile.parse(existsSync(file) ? parse(readText(file)) : {});
}

/** Lines that start with a dash are options for pip. */
function listedIn(folder: string): string[] {
  const file = join(folder, "requirements.txt");
  const lines = existsSync(file) ? readText(file).split(/\r?\n/) : [];
  return lines.map((line) => line.replace(/(^|\s)(#|--hash|\\$).*/, "").trim()).filter((line) => /^\w/.test(line));
}

/** Poetry's ranges are its own, so only their lower ends are kept. */
function ofPoetry({ dependencies }: ProjectFile["tool"]["poetry"]): string[] {
  return Object.entries(dependencies).flatMap(([name, given]) => {
    const { version = "", optional = false } = typeof given === "string" ? { version: given } : given;
    const lowest = /^[\^~>=]*(\d[\d.]*\d|\d)/.exec(version)?.[1];
    return name === "python" || optional ? [] : `${name}${lowest ? `>=${lowest}` : ""}`;
  });
}

function workspaceAround(folder: string): string | undefined {
  if (attempt(() => projectAt(folder).tool.uv.workspace)) return folder;
  return dirname(folder) === folder ? undefined : workspaceAround(dirname(folder));
}

function memberOf(workspace: string | undefined, name: string): string | undefined {
  const members = workspace ? (projectAt(workspace).tool.uv.workspace?.members ?? []) : [];
  return foldersMatching(workspace ?? ".", members).find(
    (folder) => attempt(() => packageOf(projectAt(folder).project.name)) === name,
  );
}
