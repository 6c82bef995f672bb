import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join, posix } from "node:path";
import { globSync } from "tinyglobby";
import { parse } from "yaml";
import type { Flaw, HandlerEvidence } from "../../../evidence/handler.ts";
import { attempt, isObject } from "../../../system/values.ts";
import { MANIFEST } from "../plugins/manifest.ts";
import type { PluginSource } from "../plugins/source.ts";
import { diagnosticIn } from "./refusals.ts";

export interface Skill {
  name: string;
  /** Its `SKILL.md`, or the listed folder that has none, relative to the plugin's folder. */
  path: string;
  /** The text between the dashes at the top. Absent if there is no file. */
  frontMatter?: string;
}

const FILE = "SKILL.md";

/** The skills in the folders that the manifest lists. */
export function skillsOf({ folder, manifest }: PluginSource): Skill[] {
  return (manifest?.skills ?? []).flatMap((listed): Skill[] => {
    const root = join(folder, listed);
    const files = existsSync(join(root, FILE))
      ? [FILE]
      : globSync(`**/${FILE}`, { cwd: root, deep: 4, ignore: ["**/node_modules"] }).toSorted();
    if (files.length === 0) return [{ name: basename(root), path: posix.normalize(listed) }];
    // What lies in a skill's own folder, such as a template, is no skill.
    const isInner = (file: string): boolean =>
      files.some((other) => other !== file && file.startsWith(`${dirname(other)}/`));
    return files
      .filter((file) => !isInner(file))
      .map((file) => {
        const frontMatter = /^\s*---\r?\n(.*?)\r?\n---/s.exec(readFileSync(join(root, file), "utf8"))?.[1] ?? "";
        const name = nameIn(frontMatter) || basename(dirname(join(root, file)));
        return { name, path: posix.join(listed, file), frontMatter };
      });
  });
}

/** The line is read alone, since the host is lenient with a description that is not valid YAML. */
function nameIn(frontMatter: string): string | undefined {
  const line: unknown = attempt(() => parse(/^name:.*$/m.exec(frontMatter)?.[0] ?? ""));
  return isObject(line) && typeof line.name === "string" ? line.name : undefined;
}

/** Another skill of the same name may stand there in its place, so its entry must also lead to a plugin's folder. */
export function placeInPrompt({ name, path }: Skill, prompt: string): "own" | "another's" | undefined {
  const entry = prompt.split("<skill>").find((each) => each.includes(`<name>${escaped(name)}</name>`));
  const location = entry && /<location>(.*?)<\/location>/.exec(entry)?.[1];
  if (!location) return undefined;
  return /\/(plugin-skills|staged-\d+)\//.test(location) || location.endsWith(`/${path}`) ? "own" : "another's";
}

export function skillEvidence(skill: Skill, place: ReturnType<typeof placeInPrompt>, log: string[]): HandlerEvidence {
  const isConditional = /\b(requires|os|disable-model-invocation)["']?\s*:/.test(skill.frontMatter ?? "");
  return {
    kind: "skill",
    name: skill.name,
    runs: [],
    isInPrompt: place === "own",
    dropped: place === "own" ? undefined : flawOf(skill, place, log),
    whyNotRun: isConditional
      ? `Its ${FILE} offers it only with certain programs, settings or systems, or keeps it from the model.`
      : "It was not in the model's prompt, and the host did not say why.",
    canBeProbed: false,
  };
}

function flawOf(
  { path, frontMatter }: Skill,
  place: ReturnType<typeof placeInPrompt>,
  log: string[],
): Flaw | undefined {
  const line = log.find((each) => /skill/i.test(each) && each.includes(`/${path.replace(/\/$/, "")}`));
  const cause = line && `the log says: ${diagnosticIn(line)}`;
  if (frontMatter === undefined) {
    const fix = `ship the folder with a ${FILE} in it ("files" in package.json), or correct "skills" in ${MANIFEST}`;
    return { cause: cause ?? `there is no ${FILE} in ${path}`, fix, isCertain: true };
  }
  if (line?.includes("escapes"))
    return { cause: cause ?? "", fix: "move the skill into the plugin's folder", isCertain: true };
  if (cause && /skipping/i.test(cause))
    return { cause, fix: `start ${path} with a name and a description, between two lines of ---`, isCertain: true };
  const taken = { cause: "another skill has its name", fix: "give it a name of its own", isCertain: true };
  return place === "another's" ? taken : undefined;
}

function escaped(name: string): string {
  const entities: Record<string, string> = { "&": "amp", "<": "lt", ">": "gt", '"': "quot", "'": "apos" };
  return name.replaceAll(/[&<>"']/g, (character) => `&${entities[character]};`);
}
