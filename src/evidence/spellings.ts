import { inspect } from "node:util";
import { unique } from "../system/values.ts";

// Each URL encoder and each printer escapes another set of characters, so a secret is matched one character at a time,
// and each character in any of its spellings.

export type Span = [start: number, end: number];

/** Replacing a shorter value wherever it occurs would mangle ordinary text. */
export const MIN_SECRET_LENGTH = 6;

interface Pattern {
  /** Finds where its first characters stand. */
  head: RegExp;
  /** The spellings of each of its characters. */
  characters: string[][];
  isBase64: boolean;
}

const patternsBySecret = new Map<string, Pattern[]>();

/** Where a text has a secret: as it is, escaped, percent-encoded or in base64. */
export function spansOf(secret: string, text: string): Span[] {
  const patterns = patternsBySecret.get(secret) ?? patternsOf(secret);
  patternsBySecret.set(secret, patterns);
  const spans: Span[] = [];
  for (const { head, characters, isBase64 } of patterns) {
    head.lastIndex = 0;
    for (let found = head.exec(text); found; found = head.exec(text)) {
      const { index: start } = found;
      const end = endOf(characters, text, start);
      if (end !== undefined) spans.push(isBase64 ? wholeWord(text, [start, end]) : [start, end]);
      head.lastIndex = start + 1;
    }
  }
  return spans;
}

function patternsOf(secret: string): Pattern[] {
  // A log and `util.inspect` take a key's lines apart, and a service names a token without the header's scheme.
  const parts = [secret, ...secret.split("\n"), secret.replace(/^(Bearer|Basic|Token) /i, "")];
  const isLong = (part: string): boolean => part.length >= MIN_SECRET_LENGTH;
  const plain = unique(parts.flatMap((part) => [part, part.trim()])).filter(isLong);
  const encoded = unique([secret, secret.trim()].filter(isLong).flatMap(base64Of));
  return [...plain.map((part) => patternOf(part, false)), ...encoded.map((part) => patternOf(part, true))];
}

function patternOf(text: string, isBase64: boolean): Pattern {
  const characters = Array.from(text, spellingsOf);
  const head = characters
    .slice(0, MIN_SECRET_LENGTH)
    .map((spellings) => `(?:${spellings.map((each) => each.replaceAll(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|")})`);
  return { head: new RegExp(head.join(""), "g"), characters, isBase64 };
}

function spellingsOf(character: string): string[] {
  if (/[a-z\d]/i.test(character)) return [character];
  const inJson = (text: string): string => JSON.stringify(text).slice(1, -1);
  const units = character.split("").map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const printed = [
    character,
    inJson(character),
    inspect(character).slice(1, -1),
    units.join(""),
    ...("'/".includes(character) ? [`\\${character}`] : []),
  ];
  const percent = Buffer.from(character).toString("hex").replaceAll(/../g, "%$&");
  const inUrl = [percent, percent.toUpperCase(), ...(character === " " ? ["+"] : [])];
  return unique([
    // What a tool printed may stand in its JSON, and that in the host's JSON envelope.
    ...printed.flatMap((each) => [each, inJson(each), inJson(inJson(each))]),
    ...inUrl.flatMap((each) => [each, encodeURIComponent(each)]),
  ]);
}

/** The digits that depend on the secret alone, for each of the three ways in which it can follow a user's name. */
function base64Of(secret: string): string[] {
  return [0, 1, 2].flatMap((offset) => {
    const bytes = Buffer.from(" ".repeat(offset) + secret);
    return (["base64", "base64url"] as const).map((encoding) =>
      bytes.toString(encoding).slice(Math.ceil((offset * 4) / 3), Math.floor((bytes.length * 4) / 3)),
    );
  });
}

/** Messages are shortened before they are redacted, so a secret's start before an ellipsis counts too. */
function endOf(characters: string[][], text: string, start: number): number | undefined {
  const ends: number[] = [];
  let positions = [start];
  for (const [index, spellings] of characters.entries()) {
    const next = new Set<number>();
    for (const position of positions) {
      for (const spelling of spellings) {
        let length = 0;
        while (length < spelling.length && text[position + length] === spelling[length]) length++;
        if (length === spelling.length) next.add(position + length);
        else if (index >= MIN_SECRET_LENGTH && text[position + length] === "…") ends.push(position + length);
      }
    }
    positions = [...next];
    if (positions.length === 0) break;
  }
  ends.push(...positions);
  return ends.length > 0 ? Math.max(...ends) : undefined;
}

/** The digits on either side hold some bits of the secret too. */
function wholeWord(text: string, [start, end]: Span): Span {
  while (/[a-z\d]/i.test(text[start - 1] ?? "")) start--;
  while (/[a-z\d=]/i.test(text[end] ?? "")) end++;
  return [start, end];
}
