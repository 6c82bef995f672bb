import { inspect } from "node:util";
import { unique } from "../system/values.ts";
import { folded, runFinder, type Span } from "./shared-runs.ts";

// Each URL encoder and each printer escapes another set of characters, so a secret is matched one character at a time,
// and each character in any of its spellings.

export interface Secret {
  value: string;
  /** Where the user gave it, such as `pluginConfig.crm.apiKey`. */
  source: string;
  /** The stretches of it that are also found in part. */
  pieces?: string[];
}

/** Replacing a shorter value wherever it occurs would mangle ordinary text. */
export const MIN_SECRET_LENGTH = 6;
/** So much of a key's start gives it away, whatever has cut it. */
const TELLING_START = 16;
/** The kit cuts no shorter text without saying so. */
const SHORTEST_CUT = 200;
const ENTITIES: Record<string, string[]> = {
  "&": ["&amp;"],
  "<": ["&lt;"],
  ">": ["&gt;"],
  '"': ["&quot;"],
  "'": ["&#39;", "&#x27;", "&apos;"],
};

interface Pattern {
  text: string;
  source: string;
  /** The spellings of each of its characters. */
  characters: string[][];
  /** A word or a number is not found within a longer one, and a key is found by its start. */
  kind: "word" | "number" | "key" | "text" | "base64";
  /** How many characters a start must have to tell anything. That of an address is only its host. */
  shortest: number;
  /** A word in another case is most often another word. */
  hasCase: boolean;
}

const spellings = new Map<string, string[]>();

/**
 * Finds where a text has any of the secrets: as it is, escaped, percent-encoded, in base64 or in part. Patterns are
 * looked up by their first characters, so the time depends on the text and hardly on the number of secrets.
 */
export function spanFinder(secrets: Secret[]): (text: string) => Span[] {
  const byHead = new Map<number, Pattern[]>();
  for (const pattern of secrets.flatMap(patternsOf)) {
    const heads = pattern.characters
      .slice(0, 3)
      .reduce((starts, next) => unique(starts.flatMap((start) => next.map((each) => (start + each).slice(0, 3)))));
    for (const head of unique(heads.map((each) => headAt(folded(each), 0))))
      byHead.set(head, [...(byHead.get(head) ?? []), pattern]);
  }
  const findRuns = runFinder(secrets);
  return (given) => {
    const text = folded(given);
    const spans: Span[] = [];
    // A value that repeats itself would be found again at each of its characters.
    const reached = new Map<Pattern, number>();
    for (let start = 0; start <= text.length - MIN_SECRET_LENGTH; start++) {
      const patterns = byHead.get(headAt(text, start));
      if (!patterns) continue;
      for (const pattern of patterns) {
        const end =
          start < (reached.get(pattern) ?? 0) ? undefined : endOf(pattern, pattern.hasCase ? given : text, start);
        if (end === undefined || isWithinLonger(pattern, given, start, end)) continue;
        reached.set(pattern, end);
        spans.push(
          pattern.kind === "base64" ? wholeWord(text, [start, end, pattern.source]) : [start, end, pattern.source],
        );
      }
    }
    return [...spans, ...findRuns(text)];
  };
}

function headAt(text: string, start: number): number {
  return ((text.charCodeAt(start) << 16) ^ (text.charCodeAt(start + 1) << 8) ^ text.charCodeAt(start + 2)) & 0xffffff;
}

function patternsOf({ value, source }: Secret): Pattern[] {
  const pattern = (given: string, kind: Pattern["kind"], origin = ""): Pattern => {
    const hasCase = kind === "base64" || /^[a-z]{1,15}$/i.test(given);
    const characters = Array.from(given, (character) => spellings.get(character) ?? remember(character));
    return {
      text: hasCase ? given : folded(given),
      source,
      kind,
      characters: hasCase ? characters : characters.map((each) => unique(each.map(folded))),
      shortest: origin.length + MIN_SECRET_LENGTH,
      hasCase,
    };
  };
  return [
    pattern(value, kindOf(value), /^\w+:\/\/[^/@]*(?=\/|$)/.exec(value)?.[0]),
    // A message that is put on one line has one space for any white space.
    ...(/\s\s|[^\S ]/.test(value) ? [pattern(value.replaceAll(/\s+/g, " "), "text")] : []),
    ...unique(base64Of(value)).map((encoded) => pattern(encoded, "base64")),
  ];
}

function kindOf(value: string): Pattern["kind"] {
  if (/^[A-Za-z][a-z]{0,14}$/.test(value)) return "word";
  if (/^\d{1,15}$/.test(value)) return "number";
  return /^[\w+=-][\w+/=-]*$/.test(value) ? "key" : "text";
}

function remember(character: string): string[] {
  const all = spellingsOf(character);
  spellings.set(character, all);
  return all;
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
    ...("'/\"".includes(character) ? [`\\${character}`] : []),
    ...(ENTITIES[character] ?? []),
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

/** Messages are shortened before they are redacted, so a secret's start counts too where a text has been cut. */
function endOf({ text: whole, characters, kind, shortest }: Pattern, text: string, start: number): number | undefined {
  const isCutAt = (index: number, position: number): boolean =>
    index >= shortest &&
    (text[position] === "…" ||
      text.startsWith("...", position) ||
      (position === text.length && position >= SHORTEST_CUT) ||
      (index >= TELLING_START && kind === "key"));
  let end = -1;
  let positions = [start];
  for (let index = 0; index < characters.length && positions.length > 0; index++) {
    const next: number[] = [];
    for (const position of positions) {
      for (const spelling of characters[index] ?? []) {
        let length = 0;
        while (length < spelling.length && text[position + length] === spelling[length]) length++;
        if (length < spelling.length) end = isCutAt(index, position + length) ? Math.max(end, position + length) : end;
        else if (!next.includes(position + length)) next.push(position + length);
      }
    }
    positions = next;
  }
  end = Math.max(end, ...positions);
  if (end < 0) return undefined;
  // OpenClaw shows a key that it knows by both of its ends, as in sk-012…cdef.
  const [masked = "", tail] = /^(?:…|\.{3})([\w-]+)/.exec(text.slice(end, end + TELLING_START)) ?? [];
  return tail && whole.endsWith(tail) ? end + masked.length : end;
}

/** The last letter or digit of an escape, as in `\n` or `%20`, belongs to no word. */
function isWithinLonger({ kind }: Pattern, text: string, start: number, end: number): boolean {
  if (kind !== "word" && kind !== "number") return false;
  const alike = kind === "word" ? /[a-z]/ : /\d/;
  const followsEscape = /(\\[a-z]|\\u\w{4}|%(25)?\w\w|\[\d+m)$/.test(text.slice(Math.max(0, start - 6), start));
  return alike.test(text[end] ?? "") || (alike.test(text[start - 1] ?? "") && !followsEscape);
}

/** The digits on either side hold some bits of the secret too. */
function wholeWord(text: string, [start, end, source]: Span): Span {
  while (/[a-z\d]/i.test(text[start - 1] ?? "")) start--;
  while (/[a-z\d=]/i.test(text[end] ?? "")) end++;
  return [start, end, source];
}
