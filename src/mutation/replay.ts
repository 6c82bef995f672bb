import { isObject, patternOf } from "../system/values.ts";

type Pair = [recorded: string, current: string];

/** A shorter value also turns up inside other words and numbers, so it is replaced only where it stands alone. */
const TELLING_LENGTH = 6;
const WORD = /[\p{L}\p{N}]+/gu;

const SPELLINGS: ((text: string) => string)[] = [
  (text) => text,
  (text) => JSON.stringify(text).slice(1, -1),
  (text) => encodeURIComponent(Buffer.from(text).toString()),
  (text) => text.toUpperCase(),
  (text) => text.toLowerCase(),
];

/** A recorded result as a tool would give it that does no work, and only repeats its input. */
export function replayed(result: unknown, recordedArgs: unknown, currentArgs: unknown): unknown {
  const pairs = changedValues(recordedArgs, currentArgs).flatMap((pair) => [pair, ...changedWords(pair)]);
  const spelled = SPELLINGS.flatMap((spell) => pairs.map(([was, now]): Pair => [spell(was), spell(now)]));
  // Reversed, so that of two spellings that coincide the plainer one counts.
  const changes = new Map(spelled.toReversed());
  if (changes.size === 0) return result;

  const longestFirst = [...changes.keys()].toSorted((a, b) => b.length - a.length);
  const pattern = new RegExp(longestFirst.map(patternAlone).join("|"), "gu");
  const inText = (text: string): string => text.replaceAll(pattern, (was) => changes.get(was) ?? was);
  const rewrite = (value: unknown): unknown => {
    if (typeof value === "string") return inText(value);
    if (typeof value === "number") {
      const now = Number(changes.get(String(value)));
      return Number.isNaN(now) ? value : now;
    }
    if (Array.isArray(value)) return value.map(rewrite);
    if (!isObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [inText(key), rewrite(item)]));
  };
  return rewrite(result);
}

function changedValues(recorded: unknown, current: unknown): Pair[] {
  if (Array.isArray(recorded) && Array.isArray(current))
    return recorded.flatMap((item, index) => changedValues(item, current[index]));
  if (isObject(recorded) && isObject(current))
    return Object.entries(recorded).flatMap(([name, item]) => changedValues(item, current[name]));
  if (!isTextOrNumber(recorded) || !isTextOrNumber(current) || recorded === current || recorded === "") return [];
  return [[String(recorded), String(current)]];
}

function isTextOrNumber(value: unknown): value is string | number {
  return typeof value === "string" || typeof value === "number";
}

/** A tool may repeat only a part of a value, such as the name in a path. */
function changedWords([recorded, current]: Pair): Pair[] {
  const [was, now] = [recorded.match(WORD) ?? [], current.match(WORD) ?? []];
  if (was.length !== now.length) return [];
  return was.map((word, index): Pair => [word, now[index] ?? word]).filter(([before, after]) => before !== after);
}

function patternAlone(text: string): string {
  return text.length >= TELLING_LENGTH ? patternOf(text) : `(?<![\\p{L}\\p{N}])${patternOf(text)}(?![\\p{L}\\p{N}])`;
}
