import type { Reading } from "./guesses.ts";

const ASSIGNMENT = /(?:const|let|var)\s+(?:([\w$]+)|\{([^{}]*)\})\s*=\s*(?:await\s+)?[\w$.]*$/;

/**
 * The fields that some code goes on to read of the value that it is waiting for, each with the code around its read. An
 * SDK that copies an answer, as to rename its fields, hides those reads from the stand-in.
 */
export function fieldsAwaitedIn({ before, after }: Reading): [name: string, Reading][] {
  const [, variable, pattern = ""] = ASSIGNMENT.exec(before) ?? [];
  const reads = variable
    ? after.matchAll(new RegExp(String.raw`(?<=(?<![\w$.])${variable.replaceAll("$", "\\$")}\??\.)[\w$]+\b(?!\()`, "g"))
    : [];
  return [
    ...[...reads].map(({ 0: name, index }): [string, Reading] => [
      name,
      { before: after.slice(0, index), after: after.slice(index) },
    ]),
    ...[...pattern.matchAll(/(?<=(?:^|,)\s*)[\w$]+/g)].map(([name]): [string, Reading] => [name, { before, after }]),
  ];
}
