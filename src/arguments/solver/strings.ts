import { collect, rangeOf, type Schema } from "../../system/schema/schema.ts";
import { wordsOf } from "../../system/values.ts";
import { isHarmless } from "./addresses.ts";
import { addressKind, FORMATS, rowsFor } from "./formats.ts";
import { longestSample, patternSamples } from "./patterns.ts";
import { giveUp, MAX_CHARACTERS, type Place, type Search, TOO_LONG } from "./search.ts";

const SHORT_ALPHABET = 36;
const STRETCH_POINTS = 16;

export function* proposeStrings(parts: Schema[], place: Place, search: Search): Generator<string> {
  const patterns = collect(parts, "pattern");
  if (Math.max(...collect(parts, "minLength"), ...patterns.map(longestSample)) > MAX_CHARACTERS)
    return giveUp(search, place, TOO_LONG);

  const kind = addressKind(place.name, collect(parts, "format"));
  for (const text of spellings(parts, place, kind)) {
    // A `domain` whose pattern forbids dots is a slug, so a bare word that is invented here passes.
    if (isHarmless(text, kind === "hostname" ? "uri" : kind)) yield text;
    else if (search.accepts(parts, text)) giveUp(search, place, "seems to accept only addresses that may be real");
  }
}

/** Strings named after their parameter where the rules allow it, and strings made from the pattern where not. */
function* spellings(parts: Schema[], { name, serial }: Place, kind = ""): Generator<string> {
  const { min, max } = rangeOf(parts, "minLength", "maxLength");
  const patterns = collect(parts, "pattern");
  const ending = serial > 1 ? `-${serial}` : "";
  const label = ["probe", ...wordsOf(name)].join("-") + ending;

  const inFormat = ([, sample]: (typeof FORMATS)[number]): string[] => {
    const missing = Math.max(0, min - (sample(label, serial)[0]?.length ?? 0));
    return [label, label + "x".repeat(missing), label.padEnd(min, "x")].flatMap((text) => sample(text, serial));
  };
  yield* rowsFor([...collect(parts, "format"), kind]).flatMap(inFormat);

  const joined = ["-", "_", ""].map((separator) => label.replaceAll("-", separator));
  // The last has every class of character that a password rule asks for.
  const plain = [
    `probe-${name}${ending}`,
    ...joined,
    ...joined.map((text) => text.toUpperCase()),
    String(serial),
    `Probe${serial}!`,
  ];
  // Cutting removes the serial, which keeps strings apart.
  const mark = serial > 1 ? serial.toString(SHORT_ALPHABET) : "";
  for (const text of plain) {
    if (text.length <= max) yield text.padEnd(min, /^\d+$/.test(text) ? "0" : "x");
    else yield text.slice(0, Math.max(0, max - mark.length)) + mark;
  }

  // A pattern often spells out a well-known format.
  if (patterns.length > 0) yield* FORMATS.flatMap(inFormat);
  for (const sample of patternSamples(patterns, serial)) {
    // A pattern that leaves one end open has room for the label.
    yield* [(sample + label).padEnd(min, "x"), label.padEnd(min - sample.length, "x") + sample, sample.slice(0, max)];
    if (sample.length >= min) continue;
    // Repeating a character keeps the match wherever the pattern has a `+` or `*`.
    for (let index = Math.max(0, sample.length - STRETCH_POINTS); index < sample.length; index++) {
      yield sample.slice(0, index) + sample.charAt(index).repeat(min - sample.length) + sample.slice(index);
    }
    yield sample.padEnd(min, "x");
  }
  yield "";
}
