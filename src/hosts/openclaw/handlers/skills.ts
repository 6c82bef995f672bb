import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join, posix } from "node:path";
import { globSync } from "tinyglobby";
import { parse } from "yaml";
import { isBelowAny } from "../../../confinement/policy.ts";
import type { Dropping } from "../../../evidence/cause.ts";
import type { HandlerEvidence } from "../../../evidence/handler.ts";
import { realPathOf } from "../../../system/paths.ts";
import { attempt, isObject } from "../../../system/values.ts";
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

/** Another skill of the same name may stand there in its place, so its entry must also lead to the plugin's `folder`. */
export function placeInPrompt(
  { name, path }: Skill,
  prompt: string,
  { folder, home, allFolders }: { folder: string; home: string; allFolders: string[] },
): "own" | "another's" | undefined {
  const entry = prompt.split("<skill>").find((each) => each.includes(`<name>${escaped(name)}</name>`));
  const location = entry && /<location>(.*?)<\/location>/.exec(entry)?.[1];
  if (!location) return undefined;
  const [listed, own] = [location.replace(/^~/, home), join(folder, path)].map((each) => realPathOf(each));
  if (listed && isBelowAny(allFolders, listed)) return listed === own ? "own" : "another's";
  // The host may still list an earlier copy of the plugin, or one that it made itself.
  return /\/(plugin-skills|staged-\d+)\//.test(location) || location.endsWith(`/${path}`) ? "own" : "another's";
}

export function skillEvidence(skill: Skill, place: ReturnType<typeof placeInPrompt>, log: string[]): HandlerEvidence {
  const isConditional = /\b(requires|os|disable-model-invocation)["']?\s*:/.test(skill.frontMatter ?? "");
  return {
    kind: "skill",
    name: skill.name,
    runs: [],
    isTakenAsData: place === "own",
    dropped: place === "own" ? undefined : (droppingOf(skill, log) ?? (place && { kind: "skill-name-taken" })),
    whyNotRun: isConditional
      ? `Its ${FILE} offers it only with certain programs, settings or systems, or keeps it from the model.`
      : "It was not in the model's prompt, and the host did not say why.",
    canBeProbed: false,
  };
}

function droppingOf({ path, frontMatter }: Skill, log: string[]): Dropping | undefined {
  const line = log.find((each) => /skill/i.test(each) && each.includes(`/${path.replace(/\/$/, "")}`)) ?? "";
  const refusal = { kind: "refused", name: path, said: diagnosticIn(line) } as const;
  if (frontMatter === undefined) return line ? { ...refusal, over: "skill-file" } : { kind: "no-skill-file", path };
  if (line.includes("escapes")) return { ...refusal, over: "skill-place" };
  return /skipping/i.test(line) ? { ...refusal, over: "skill-front-matter" } : undefined;
}

function escaped(name: string): string {
  const entities: Record<string, string> = { "&": "amp", "<": "lt", ">": "gt", '"': "quot", "'": "apos" };
  return name.replaceAll(/[&<>"']/g, (character) => `&${entities[character]};`);
}
