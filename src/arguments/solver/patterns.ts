import { generateSync } from "json-schema-faker";
import { compilePattern } from "../../system/schema/schema.ts";

const SEEDS = 40;
/** json-schema-faker repeats a part at most this many times more than it must. */
const EXTRA_REPEATS = 5;
const TOKEN = /\\.|\[(?:\\.|[^\]\\])*\]|\{(\d+)(,\d*)?\}|./gs;
const UNKNOWN_ESCAPE = /\\(?:[pP]\{[^}]+\}|u\{\w+\}|u\w{4}|x\w{2}|[nrt\\])/g;
const EVERYDAY_CHARACTERS = "aA1 ._-$+!\n\r\téαяあ中";

/** Strings that probably match: json-schema-faker passes over lookarounds and back-references. */
export function* patternSamples(patterns: string[], serial: number): Generator<string> {
  // zod writes `startsWith` and `endsWith` as separate patterns, which a sample of each in a row satisfies.
  const orders = patterns.length > 1 ? [patterns, patterns.toReversed()] : [];
  for (const pattern of [...patterns, ...orders.map((order) => `(?:${order.join(")(?:")})`)]) {
    const schema = { type: "string", pattern: spellOutEscapes(pattern) };
    for (let seed = serial * SEEDS; seed < (serial + 1) * SEEDS; seed++) yield String(generateSync(schema, { seed }));
  }
}

/** An upper bound, because sampling `a{1000000000}` would exhaust memory. */
export function longestSample(pattern: string): number {
  const outerLengths: number[] = [];
  let length = 0;
  let lastPart = 0;
  for (const [token, least, upTo] of pattern.matchAll(TOKEN)) {
    if (token === "(") {
      outerLengths.push(length);
      length = lastPart = 0;
    } else if (token === ")") {
      lastPart = length;
      length += outerLengths.pop() ?? 0;
    } else if (least !== undefined || token === "*" || token === "+") {
      const isExact = least !== undefined && upTo === undefined;
      length += lastPart * (Number(least ?? 1) + (isExact ? 0 : EXTRA_REPEATS) - 1);
    } else {
      length += lastPart = 1;
    }
  }
  return length;
}

/** json-schema-faker reads `\p{L}` and `\u00e9` as plain letters, so each becomes a character that it stands for. */
function spellOutEscapes(pattern: string): string {
  return pattern.replace(UNKNOWN_ESCAPE, (escape) => {
    const codePoint = /^\\[ux]\{?([\da-f]{1,5})\}?$/i.exec(escape)?.[1];
    const character = codePoint
      ? String.fromCodePoint(Number.parseInt(codePoint, 16))
      : compilePattern(escape)?.exec(EVERYDAY_CHARACTERS)?.[0];
    return character?.replace(/[\\^$.*+?()[\]{}|-]/, "\\$&") ?? escape;
  });
}
