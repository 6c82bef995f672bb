import { jsonIn, unique } from "../../system/values.ts";

const QUOTED = /(?<!\w)(["'`])([^\n]{1,80}?)\1(?!\w)/g;
const EXAMPLE_LEAD = /\b(?:e\.g\.?|eg\.|for example|for instance|examples?:|such as|like(?= ["'`]))[,:]?\s*/i;
const WORD = /^[a-z][\w.-]*$/i;

/** The first example that a description gives, as in "The repository, e.g. 'owner/repo'". */
export function exampleIn(description: string): string | undefined {
  const after = description.split(EXAMPLE_LEAD)[1]?.replace(/^\[\s*/, "");
  if (!after) return undefined;
  const [quoted] = after.matchAll(QUOTED);
  // Without quotes, only a word that stands alone is a value and not the start of a sentence.
  const example = quoted?.index === 0 ? quoted[2] : /^[^\s,;()]+?(?=[,;)]|\.?$|\.\s| or )/.exec(after)?.[0];
  return example && !/\.\.\.|…|[<>{}]/.test(example) ? example : undefined;
}

/** The first JSON object or array in a description, as text. */
export function jsonTextIn(description: string): string | undefined {
  const start = description.search(/[[{]/);
  if (start < 0) return undefined;
  return [...description.matchAll(/[\]}]/g)]
    .map(({ index }) => description.slice(start, index + 1))
    .find((text) => jsonIn(text) !== undefined);
}

/** The choices that a description lists: in quotes, one a line, or in a row as in "One of: list, get or delete". */
export function choicesIn(description: string): string[] {
  const plain = description.replaceAll(/\s*\([^()]*\)/g, "");
  const row = (text: string): string[] =>
    (text.split(/\.(?:\s|$)|\n/)[0] ?? "").split(/\s*(?:,\s*or\b|[,|/]|\bor\b)\s*/).map((word) => word.trim());
  const rows = [/(?::|\bone of:?|\beither)\s*(.*)/is.exec(plain)?.[1], /\(([^()]*)\)/.exec(description)?.[1], plain];
  const lists = [
    [...plain.matchAll(/^\s*[-*•]\s*["'`]?([\w.-]+)/gm)].map(([, word = ""]) => word),
    ...[plain, description].map((text) => [...text.matchAll(QUOTED)].map(([, , word = ""]) => word)),
    ...rows.map((text) => row(text ?? "")),
  ];
  return unique(lists.find((words) => words.length > 1 && words.every((word) => WORD.test(word))) ?? []);
}
