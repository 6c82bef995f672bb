import { guessesFor, LIST, OBJECT } from "../node/stand-in/guesses.ts";

/** What a field of the stand-in's answer may hold, as JSON. `line` is the Python that reads it. */
export function guessesAsJson(name: string, id: string, line: string): unknown[] {
  const dotted = line.replaceAll(/\[["'](\w+)["']\]|\.get\(["'](\w+)["'](?:, [^()]*)?\)/g, ".$1$2");
  const start = dotted.indexOf(`.${name}`) + 1;
  const reading =
    start === 0 ? { before: "", after: "" } : { before: dotted.slice(0, start), after: dotted.slice(start) };
  return guessesFor(name, id, reading).map((guess) => (guess === OBJECT ? {} : guess === LIST ? [] : (guess ?? null)));
}
