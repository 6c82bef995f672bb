import { unescape } from "node:querystring";
import { isSecretInQuery } from "./secret-names.ts";

// A plugin takes a value apart, and sends or prints one piece of it.

// It ends at a quote, or a URL and a mail address in one line of JSON would look like one.
export const URL_PASSWORD = /(?<=:\/\/[^\s/:"]{0,200}:)[^\s/"]{1,500}(?=@)/g;
const ADDRESS = /^[a-z][\w+.-]*:\/\/(?:([^\s/:@]*)(?::[^\s/]*)?@)?([^\s/?#]*)(\S*)$/i;
const PAIR = /(?<![\w.%-])([\w.%-]+)["']?\s*[=:]\s*["']?([^\s"'&#;,]+)/g;

/** The value, and each piece that would give it away. The name of a host is none: a denial has to name it. */
export function partsOf(value: string): string[] {
  const [, user = "", , rest = ""] = ADDRESS.exec(value) ?? [];
  const [path = ""] = rest.split(/[?#]/);
  const inAddress = [user, rest, path, ...(rest.match(/(?<==)[^&#;]*[^a-z&#;-][^&#;]*/gi) ?? [])];
  return [
    value,
    // A log and `util.inspect` take a key's lines apart.
    ...value.split(/\n|\\n/).map((line) => line.trim()),
    value.replace(/^((Bearer|Basic|Token|Bot) |--?[\w-]+=)/i, ""),
    ...inAddress.flatMap((part) => [part, unescape(part)]),
    ...keysIn(value),
  ];
}

/** What looks like a key in a text that is otherwise no secret, such as a command. */
export function keysIn(text: string): string[] {
  const host = ADDRESS.exec(text)?.[2] ?? "";
  const words = (text.match(/[\w-]{8,}/g) ?? []).filter(
    (word) => isRandom(word) || (word.length >= 16 && !host.includes(word)),
  );
  return [...placedKeysIn(text), ...words];
}

/** What stands where a key does, whatever it looks like. */
export function placedKeysIn(text: string): string[] {
  const named = [...text.matchAll(PAIR)].flatMap(([, name = "", value = ""]) => (isSecretInQuery(name) ? value : []));
  return [...(text.match(URL_PASSWORD) ?? []), ...named].flatMap((part) => [part, unescape(part)]);
}

/** Letters and digits take turns in it, as they do in no word or version. */
export function isRandom(word: string): boolean {
  return /[a-z]\d+[a-z]|\d[a-z]+\d/i.test(word);
}
