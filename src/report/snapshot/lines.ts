// Comparing two values, in which some places may stand for anything.
import { isDeepStrictEqual } from "node:util";
import { isObject, mapValues, patternOf } from "../../system/values.ts";

export const VARIES = "<varies>";
/** A redacted value is a supplied one, in whose place another machine may have a made-up one. */
const ANYTHING = /<varies>|\[redacted(?:: [^\]]*)?\]/;
/** A time, an id or a key has none of these in it, and so differs as a whole. */
const BETWEEN_WORDS = /([\s/?&="',;{}[\]()]+)/;
/** Lists whose order means nothing. */
const SETS = /(^|\.)(headers|reads|required|enum|answers|requests)$/;

/** What two runs of the same code have in common, with a mark wherever they differ. */
export function common(one: unknown, other: unknown): unknown {
  if (isDeepStrictEqual(one, other)) return one;
  if (typeof one === "string" && typeof other === "string") return commonText(one, other);
  if (Array.isArray(one) && Array.isArray(other) && one.length === other.length)
    return one.map((item, index) => common(item, other[index]));
  if (isObject(one) && isObject(other) && isDeepStrictEqual(Object.keys(one), Object.keys(other)))
    return mapValues(one, (value, key) => common(value, other[key]));
  return VARIES;
}

function commonText(one: string, other: string): string {
  const [ours = [], theirs = []] = [one, other].map((text) => text.split(BETWEEN_WORDS));
  const differs = (word: string, index: number): boolean => word !== theirs[index];
  const fromEnd = (word: string, index: number): boolean => word !== theirs[index + theirs.length - ours.length];
  const start = ours.some(differs) ? ours.findIndex(differs) : ours.length;
  const end = Math.max(ours.findLastIndex(fromEnd) + 1, start, start + ours.length - theirs.length);
  const words =
    ours.length === theirs.length
      ? ours.map((word, index) => (differs(word, index) ? VARIES : word))
      : [...ours.slice(0, start), VARIES, ...ours.slice(end)];
  return words.join("").replaceAll(/<varies>(?:[\s/=,]*<varies>)+/g, VARIES);
}

/** Each plain value with the way to it, as in `requests.1.body.title: "probe-title"`. */
function linesOf(value: unknown, path = ""): string[] {
  if (value === undefined) return [];
  if (typeof value !== "object" || value === null || (path && Object.keys(value).length === 0))
    return [`${path}: ${JSON.stringify(value)}`];
  const isList = Array.isArray(value);
  return Object.entries(value).flatMap(([key, inner]: [string, unknown]) => {
    const isMember = isObject(inner)
      ? "const" in inner && path.endsWith("Of")
      : !Array.isArray(inner) && SETS.test(path);
    if (isList && isMember) return linesOf(inner, path);
    const name = /^\d*$|[."]/.test(key) ? JSON.stringify(key) : key;
    const step = isList ? String(Number(key) + 1) : name.replaceAll(": ", ":");
    return linesOf(inner, path ? `${path}.${step}` : step);
  });
}

/**
 * The lines that only `before` has, each with a minus, and those that only `after` has, each with a plus. No supplied
 * value stands for one of `args`, or a key that is sent in an argument's place would pass.
 */
export function diffOf(before: unknown, after: unknown, args: string[] = []): string[] {
  const [was, now] = [new Set(linesOf(before)), new Set(linesOf(after))];
  const [gone, come] = [[...was].filter((line) => !now.has(line)), [...now].filter((line) => !was.has(line))];
  const standsFor = (general: string, line: string): boolean =>
    covers(general, line) &&
    (general.includes(VARIES) || args.every((value) => general.includes(value) || !line.includes(value)));
  const isAmong = (line: string, others: string[]): boolean =>
    others.some((other) => standsFor(other, line) || standsFor(line, other));
  const changes = [
    ...gone.filter((line) => !isAmong(line, come)).map((line) => `- ${line}`),
    ...come.filter((line) => !isAmong(line, gone)).map((line) => `+ ${line}`),
  ];
  const paths = changes.map((line) => pathOf(line.slice(2)));
  return changes.toSorted((a, b) => paths.indexOf(pathOf(a.slice(2))) - paths.indexOf(pathOf(b.slice(2))));
}

/** The pattern of a text in which some places may stand for anything, if it has such. */
export function patternIn(text: string): string | undefined {
  return ANYTHING.test(text) ? `^${text.split(ANYTHING).map(patternOf).join(".*")}$` : undefined;
}

function covers(general: string, line: string): boolean {
  const path = pathOf(general);
  const pieces = general.split(ANYTHING);
  if (pieces.length === 1 || !line.startsWith(path)) return false;
  if (pieces.join("") === `${path}: ""`) return /^[.:]/.test(line.slice(path.length));
  // By position, since a pattern with many gaps can take very long to fail.
  let at = 0;
  const isInOrder = pieces.slice(0, -1).every((piece, index) => {
    const found = line.indexOf(piece, at);
    at = found + piece.length;
    return index === 0 ? found === 0 : found !== -1;
  });
  return isInOrder && line.slice(at).endsWith(pieces.at(-1) ?? "");
}

function pathOf(line: string): string {
  return line.slice(0, line.indexOf(": "));
}
