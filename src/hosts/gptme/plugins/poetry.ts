import semver from "semver";
import { z } from "zod";
import { packageOf, type ProjectFile } from "./project-file.ts";

const text = z.string().optional();
const dependency = z.looseObject({
  version: text,
  markers: text,
  python: text,
  platform: text,
  path: text,
  source: text,
  extras: z.array(z.string()).default([]),
});

/** Poetry's table as requirements, the names of its indexes, and those of the packages that it takes from an address. */
export function ofPoetry(poetry: ProjectFile["tool"]["poetry"]): {
  lines: string[];
  indexes: string[];
  addressed: string[];
} {
  const indexes = poetry.source.filter(({ priority }) => priority !== "explicit").map(({ name }) => name);
  const addressed: string[] = [];
  const lines = Object.entries(poetry.dependencies).flatMap(([name, choices]) =>
    [choices].flat().flatMap((given) => {
      const { version, markers, python, platform, path, source, extras, optional, git, url } = dependency.parse(
        typeof given === "string" ? { version: given } : given,
      );
      if (/^(python|gptme)$/.test(name) || optional) return [];
      if (source) indexes.push(source);
      if (git ?? url) addressed.push(packageOf(name));
      const ofPython = boundsOf(python)
        .map((bound) => bound.replace(/\d.*/, ' "$&"'))
        .map((bound) => `python_full_version ${bound}`);
      const conditions = [markers && `(${markers})`, platform && `sys_platform == "${platform}"`, ...ofPython].filter(
        Boolean,
      );
      const wanted = path ? ` @ ${path.replace(/^(?![./])/, "./")}` : boundsOf(version).join(",");
      return `${name}${extras.length > 0 ? `[${extras.join(",")}]` : ""}${wanted}${conditions.length > 0 ? ` ; ${conditions.join(" and ")}` : ""}`;
    }),
  );
  return { lines, indexes, addressed };
}

/** Poetry's `^` and `~` are npm's. A choice between ranges has no spelling in a requirement, and allows any version. */
function boundsOf(range = "*"): string[] {
  if (range.includes("|")) return [];
  return (range.match(/[\^~<>=!]*\s*\d[^\s,]*/g) ?? []).flatMap((given) => {
    const bound = given.replace(/\s/g, "");
    if (!/^[\^~]\d/.test(bound)) return bound.replace(/^=?(?=\d)/, "==");
    const upper = /<[\d.]+/.exec(semver.validRange(/^.\d+(\.\d+){0,2}/.exec(bound)?.[0]) ?? "");
    return [`>=${bound.slice(1)}`, ...(upper ?? [])];
  });
}
