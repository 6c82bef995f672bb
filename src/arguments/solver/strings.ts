import { isHarmless } from "./addresses.ts";
import { addressKind, FORMAT_SAMPLERS, wordsOf } from "./formats.ts";
import { longestSample, patternSamples } from "./patterns.ts";
import { collect, compilePattern, type Schema, sizeRange } from "./schema.ts";
import { MAX_CHARACTERS, MAX_ENTRIES, type Place, type Proposals, type Search } from "./search.ts";

const SHORT_ALPHABET = 36;
const STRETCH_POINTS = 16;

type Length = { min: number; max: number };
type Spell = (serial: number) => Iterable<string>;

/** Strings named after their parameter where the rules allow it, and strings made from the pattern where not. */
export function proposeStrings(parts: Schema[], place: Place, search: Search): Proposals {
  const length = sizeRange(parts, "minLength", "maxLength");
  const patterns = collect(parts, "pattern");
  if (length.min > MAX_CHARACTERS || patterns.some((pattern) => longestSample(pattern) > MAX_CHARACTERS)) {
    search.giveUp(place, `demands a string that may exceed the limit of ${MAX_CHARACTERS} characters`);
    return [];
  }

  const formats = collect(parts, "format");
  const kind = addressKind(place.name, formats);
  // A `domain` whose pattern forbids dots is a slug, so a bare word that is invented here passes.
  const guardedKind = kind === "hostname" ? "uri" : kind;
  const expressions = patterns.flatMap((pattern) => compilePattern(pattern) ?? []);
  const fits = (text: string): boolean => {
    const { length: codePoints } = Array.from(text);
    return codePoints >= length.min && codePoints <= length.max && expressions.every((rule) => rule.test(text));
  };

  function* series(spell: Spell): Generator<string> {
    for (let serial = 1; serial <= 2 * MAX_ENTRIES; serial++) {
      const text = firstUsable(spell(serial));
      if (text === undefined) return;
      yield text;
    }
  }

  function firstUsable(texts: Iterable<string>): string | undefined {
    for (const text of texts) {
      if (text === "" || !fits(text)) continue;
      if (isHarmless(text, guardedKind)) return text;
      search.giveUp(place, "seems to accept only addresses that may be real");
    }
    return undefined;
  }

  const name = place.name;
  const spellings: Spell[] = [
    ...[...formats, ...(kind ? [kind] : [])].map((format) => inFormat(format, name, length)),
    (serial) => plainSpellings(name, serial).map((text) => resize(text, serial, length)),
    // A pattern often spells out a well-known format.
    ...(patterns.length > 0 ? [...FORMAT_SAMPLERS.keys()].map((format) => inFormat(format, name, length)) : []),
    ...[...patterns, ...chained(patterns)].map((pattern) => fromPattern(pattern, name, length)),
  ];
  return [...spellings.map(series), [""].filter(fits)];
}

function inFormat(format: string, name: string, { min }: Length): Spell {
  return (serial) => {
    const sample = FORMAT_SAMPLERS.get(format);
    if (!sample) return [];
    const label = labelFor(name, serial);
    const samples = sample(label, serial);
    const missing = Math.max(0, min - (samples[0]?.length ?? 0));
    return [...samples, ...sample(label + "x".repeat(missing), serial), ...sample(label.padEnd(min, "x"), serial)];
  };
}

function labelFor(name: string, serial: number): string {
  return ["probe", ...wordsOf(name), ...(serial > 1 ? [serial] : [])].join("-");
}

function plainSpellings(name: string, serial: number): string[] {
  const joined = ["-", "_", ""].map((separator) => labelFor(name, serial).replaceAll("-", separator));
  return [
    serial > 1 ? `probe-${name}-${serial}` : `probe-${name}`,
    ...joined,
    ...joined.map((text) => text.toUpperCase()),
    String(serial),
    // Has every class of character that a password rule asks for.
    `Probe${serial}!`,
  ];
}

function resize(text: string, serial: number, { min, max }: Length): string {
  if (text.length <= max) return text.padEnd(min, /^\d+$/.test(text) ? "0" : "x");
  // Cutting removes the serial, which keeps the strings of a series apart.
  const mark = serial > 1 ? serial.toString(SHORT_ALPHABET) : "";
  return (
    Array.from(text)
      .slice(0, Math.max(0, max - mark.length))
      .join("") + mark
  );
}

/** zod writes `startsWith` and `endsWith` as separate patterns, which a sample of each in a row satisfies. */
function chained(patterns: string[]): string[] {
  if (patterns.length < 2) return [];
  return [patterns, patterns.toReversed()].map((order) => order.map((pattern) => `(?:${pattern})`).join(""));
}

function fromPattern(pattern: string, name: string, { min, max }: Length): Spell {
  return function* (serial) {
    const label = labelFor(name, serial);
    for (const sample of patternSamples(pattern, serial)) {
      // A pattern that leaves one end open has room for the label.
      yield (sample + label).padEnd(min, "x");
      yield label.padEnd(min - sample.length, "x") + sample;
      yield sample.slice(0, max);
      if (sample.length >= min) continue;
      // Repeating a character keeps the match wherever the pattern has a `+` or `*`.
      for (let index = Math.max(0, sample.length - STRETCH_POINTS); index < sample.length; index++) {
        yield sample.slice(0, index) + sample.charAt(index).repeat(min - sample.length) + sample.slice(index);
      }
      yield sample.padEnd(min, "x");
    }
  };
}
