import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { projectAround } from "../../../confinement/readable.ts";
import { readText } from "../../../system/files.ts";
import { isWithin, realPathOf } from "../../../system/paths.ts";

const FILE_OPTION = /^(-[rcf]|--(?:requirement|constraint|find-links))[\s=]*["']?(?!\w+:|\$)(.+?)["']?$/;

/** The lines of a requirements file and of those that it includes, as they would read in any other folder. */
export function linesOf(file: string, project: string, seen: string[] = []): string[] {
  if (!existsSync(file) || seen.includes(file)) return [];
  const lines = readText(file)
    .replaceAll(/(^|\s)#.*/gm, "")
    .replaceAll(/\\\r?\n/g, " ")
    .split("\n")
    // The kit imports a folder from where it is in any case, and nobody edits a download in the cache.
    .map((line) => line.trim().replace(/^(-e\s*|--editable[\s=]+)/, ""));
  return lines.filter(Boolean).flatMap((line) => {
    const [, option = "", given] = FILE_OPTION.exec(line) ?? [];
    if (!given) return line;
    const path = resolve(dirname(file), given);
    // A file outside the project is left to the installer, which is confined.
    const isOwn = isWithin(projectAround(project)[0] ?? project, realPathOf(path) ?? "/");
    return /^--?r/.test(option) && isOwn
      ? linesOf(path, project, [...seen, file])
      : `${option} ${pathToFileURL(path).href}`;
  });
}
