import type { DeliveredResult, Returned } from "../evidence/call.ts";

/** Hosts shorten a result at its end, and fence and redact it, so half of its first words must arrive. */
const FIRST_WORDS = 8;
const MANY_WORDS = 100;

export function isEmpty({ text, data, hasMedia }: Returned): boolean {
  return text.trim() === "" && data === "" && !hasMedia;
}

/** Whether the model got a result's text, or its data. Media are not compared. */
export function hasArrived({ text, data, hasMedia }: Returned, { whole }: DeliveredResult): boolean {
  const heard = new Set(wordsOf(whole));
  const parts = [text, data].map((part) => wordsOf(part).slice(0, FIRST_WORDS)).filter(({ length }) => length > 0);
  const arrives = (words: string[]): boolean => words.filter((word) => heard.has(word)).length * 2 >= words.length;
  return hasMedia || parts.length === 0 || parts.some(arrives);
}

/** Whether most of the words of a part of a result are in what the model got. */
export function isAmong(part: string, whole: string): boolean {
  const [words, heard] = [wordsOf(part).slice(0, MANY_WORDS), new Set(wordsOf(whole))];
  return words.filter((word) => heard.has(word)).length * 2 >= words.length;
}

/** Keys and escapes are taken out, so that a text and its JSON have the same words. A long word counts by its start. */
function wordsOf(text: string): string[] {
  return (text.replaceAll(/"\w+\\*":|(?<!\\)\\+(u[0-9a-f]{4}|[bfnrt])/g, " ").match(/[\p{L}\p{N}]+/gu) ?? []).map(
    (word) => word.slice(0, 16),
  );
}
