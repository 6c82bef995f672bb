import { wordsOf } from "../../system/values.ts";
import { nounsOf, singular } from "./wording.ts";

/** A value by which a thing is asked for. */
export interface Handle {
  kind: "id" | "key" | "name" | "path";
  /** What it is a handle of, as far as its own name says. */
  nouns: string[];
}

const WORDS: [Handle["kind"], string][] = [
  ["id", "id uuid guid uid identifier ref handle"],
  ["key", "key slug token number code"],
  ["name", "name title"],
  ["path", "path file filename filepath"],
];
const KIND_OF_WORD = new Map(WORDS.flatMap(([kind, words]) => words.split(" ").map((word) => [word, kind])));

/** The handle that a parameter or a field holds, if any: `projectId`, or `project` described as "Id of the project". */
export function handleOf(name: string, description = ""): Handle | undefined {
  const words = wordsOf(name).map(singular);
  const kind = KIND_OF_WORD.get(words.at(-1) ?? "");
  if (kind) return { kind, nouns: nounsOf(words.slice(0, -1).join(" ")) };
  const [described] = wordsOf(description.split(/[.,;:(]/)[0] ?? "")
    .slice(0, 4)
    .map(singular)
    .filter((word) => /^(?:id|uuid|identifier|slug|key|name)$/.test(word));
  const describedKind = KIND_OF_WORD.get(described ?? "");
  return describedKind && { kind: describedKind, nouns: nounsOf(name) };
}
