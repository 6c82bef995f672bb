import type { NativeTool } from "../../model/agent-api.ts";
import type { Recipe } from "./recipe.ts";

export interface ListedTool {
  /** The kit's name for it. */
  name: string;
  ownName: string;
  description: string;
  /** As the agent's config names it. */
  server: string;
}

interface Likeness {
  isDescribed: boolean;
  /** It has no description, which any other would then seem to hold. */
  isBlank: boolean;
  hasName: boolean;
  hasLetters: boolean;
  hasEnding: boolean;
  hasStart: boolean;
}

/** An agent may cut a description, and a name in its middle. */
const COMPARED = { description: 200, prefix: 16, start: 32, ending: 12 };

/** The surest first. */
const MATCHES: ((like: Likeness) => boolean)[] = [
  ({ isDescribed, hasName }) => isDescribed && hasName,
  ({ isDescribed, hasLetters }) => isDescribed && hasLetters,
  ({ hasName }) => hasName,
  ({ isDescribed, hasEnding }) => isDescribed && hasEnding,
  ({ isDescribed, isBlank, hasStart }) => isDescribed && (!isBlank || hasStart),
  ({ hasLetters }) => hasLetters,
];

/** Finds each listed tool among the offered ones. Agents respell, cut and hash names, so the description counts too. */
export function recognise(
  listed: ListedTool[],
  offered: NativeTool[],
  prefixOf: Recipe["prefixOf"],
): Map<string, NativeTool> {
  const open = offered.map((tool) => {
    const name = fullName(tool);
    return { tool, name, letters: lettersOf(name), words: plain(tool.description ?? "") };
  });
  const found = new Map<string, NativeTool>();
  for (const matches of MATCHES) {
    for (const { name, ownName, description, server } of listed.filter((tool) => !found.has(tool.name))) {
      const prefix = prefixOf(server);
      const [start, letters] = [lettersOf(prefix).slice(0, COMPARED.prefix), lettersOf(prefix + ownName)];
      const words = plain(description.slice(0, COMPARED.description));
      const at = open.findIndex(
        (other) =>
          other.letters.startsWith(start) &&
          other.name.includes("_") &&
          matches({
            isDescribed: other.words.includes(words),
            isBlank: words === "",
            hasStart: other.letters.startsWith(letters.slice(0, COMPARED.start)),
            hasName: other.letters === letters && other.name.endsWith(ownName),
            hasLetters: other.letters === letters,
            hasEnding: other.letters.includes(letters.slice(-COMPARED.ending)),
          }),
      );
      for (const { tool } of at === -1 ? [] : open.splice(at, 1)) found.set(name, tool);
    }
  }
  return found;
}

export function fullName({ namespace, name }: NativeTool): string {
  return namespace ? `${namespace}__${name}` : name;
}

/** Without what an agent may take out of a text. */
function plain(text: string): string {
  return text.replaceAll(/[^!-~]/g, "");
}

export function lettersOf(text: string): string {
  return text.replaceAll(/[^A-Za-z\d]/g, "");
}
