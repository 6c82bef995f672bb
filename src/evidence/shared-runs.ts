import { unescape } from "node:querystring";
import { unique } from "../system/values.ts";

// A plugin may cut a value anywhere and change its case, so no rule for splitting values finds every piece. Instead,
// each run of characters that a text shares with a value is a secret, if it has a stretch that ordinary text has not.

export type Span = [start: number, end: number, source: string | undefined];

const RUN = 8;
/** Words, versions and times have none of these. */
const UNUSUAL = /[a-z][A-Z].|[A-Za-z]{2}\d|\d[A-Za-z]{2}|[A-Za-z]\d+[A-Za-z]|\d{8}|[!#$*^~]/;
/** So many letters and digits in a row tell by their number alone. */
const LONG = /^[a-z\d]{12}/i;
/** A denial has to name a host, the words of a sentence are anybody's, and JSON needs its quotes. */
const BETWEEN_PIECES = /(?<=:\/\/(?:[^\s/]*@)?)[\w.:-]+(?=[\s"/?]|$)|(?<=\s)[a-z]{1,15}\b|\b[a-z]{1,15}(?=\s)|[\s"]/i;
const SEPARATOR = /[,:;=/&?.]/;

/** In lower case, with each character in its place. */
export function folded(text: string): string {
  return text.replaceAll("İ", "i").toLowerCase();
}

/** The stretches of a value in which a run may lie. A number is found only as a whole. */
export function piecesOf(value: string): string[] {
  const pieces = /^\d{1,15}$/.test(value) ? [] : value.split(BETWEEN_PIECES);
  const spelled = pieces.flatMap((piece) => [
    piece,
    unescape(piece),
    encodeURIComponent(Buffer.from(piece).toString()),
  ]);
  return unique(spelled).filter(({ length }) => length >= RUN);
}

/** Cuts out of pieces what they share with a text that is no secret. */
export function cutter(published: string): (piece: string) => string[] {
  const shown = new Set(windowsOf(published));
  return (piece) => {
    const characters = piece.split("");
    for (const [at, window] of windowsOf(piece).entries()) if (shown.has(window)) characters.fill(" ", at, at + RUN);
    return characters.join("").split(/ +/);
  };
}

/** Takes `folded` text, and makes one look-up for each of its characters, however many secrets there are. */
export function runFinder(secrets: { source: string; pieces?: string[] }[]): (text: string) => Span[] {
  const byHash = new Map<number, Seed[]>();
  for (const seed of secrets.flatMap(({ pieces = [], source }) => pieces.flatMap((piece) => seedsOf(piece, source)))) {
    const hash = hashAt(seed.text, 0);
    if (!byHash.get(hash)?.push(seed)) byHash.set(hash, [seed]);
  }
  return (text) => {
    const spans: Span[] = [];
    let reached = 0;
    for (let position = 0; position + RUN <= text.length; position = Math.max(position + 1, reached - RUN + 1)) {
      for (const seed of byHash.get(hashAt(text, position)) ?? []) {
        if (!text.startsWith(seed.text, position)) continue;
        const span = runAround(seed, text, position);
        spans.push(span);
        reached = Math.max(reached, span[1]);
      }
    }
    return spans;
  };
}

/** A telling stretch, and where it stands in its piece. */
interface Seed {
  text: string;
  piece: string;
  at: number;
  source: string;
}

function seedsOf(given: string, source: string): Seed[] {
  const piece = folded(given);
  const seeds = new Map<string, Seed>();
  for (const [at, window] of windowsOf(given).entries()) {
    const text = UNUSUAL.test(given.slice(at, at + RUN)) ? window : LONG.exec(piece.slice(at))?.[0];
    if (text && !seeds.has(text)) seeds.set(text, { text, piece, at, source });
  }
  return [...seeds.values()];
}

function runAround({ piece, at, source }: Seed, text: string, position: number): Span {
  const isShared = (index: number): boolean => text.charCodeAt(index) === piece.charCodeAt(index - position + at);
  let [start, end] = [position, position + RUN];
  while (isShared(start - 1)) start--;
  while (isShared(end)) end++;
  // The comma or colon beside a piece belongs to the text.
  while (SEPARATOR.test(text.charAt(start))) start++;
  while (SEPARATOR.test(text.charAt(end - 1))) end--;
  return [start, end, source];
}

function windowsOf(text: string): string[] {
  const lower = folded(text);
  return Array.from({ length: text.length - RUN + 1 }, (_, at) => lower.slice(at, at + RUN));
}

function hashAt(text: string, start: number): number {
  let hash = 0;
  for (let at = start; at < start + RUN; at++) hash = (Math.imul(hash, 31) + text.charCodeAt(at)) & 0x3fffffff;
  return hash;
}
