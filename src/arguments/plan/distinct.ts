import { isObject, type JsonObject, mapValues, wordsOf } from "../../system/values.ts";

const TRIES = 30;
const LAST_DAY = 28;
const END = /\b(end|ends|until|to|before|max|maximum|latest|last|upper|high)\b/;

/** A value of the same form as this one, and another for each serial number. The same value if it knows of none. */
export function otherValue(value: unknown, serial: number): unknown {
  if (typeof value === "number") return value + serial;
  if (typeof value !== "string") return value;
  if (value.includes("probe-")) return value.replace("probe-", `probe-${serial + 1}-`);
  return value.replace(/(?<=^\d{4}-\d\d-)\d\d|(?<=^[\da-f-]{34})\d\d$/, (digits) =>
    String(Math.min(Number(digits) + serial, LAST_DAY)).padStart(2, "0"),
  );
}

/**
 * The arguments with a value of its own in each place, so that two swapped ones show. The order of the schema plays no
 * part, and the end of a range stays above its start. `parameters` has the schemas of the top-level ones.
 */
export function withDistinctValues(
  args: JsonObject,
  parameters: Map<string, unknown>,
  { accepts, isFixed }: { accepts: (args: JsonObject) => boolean; isFixed: (name: string, value: unknown) => boolean },
): JsonObject {
  const taken = new Set<unknown>();
  const keyOf = (path: string[]): string => `${Number(END.test(wordsOf(path.at(-1) ?? "").join(" ")))} ${path.join()}`;
  const places = placesIn(args).sort((a, b) => (keyOf(a.path) < keyOf(b.path) ? -1 : 1));
  return places.reduce((current, { path, value }) => {
    const schema = path.length === 1 ? parameters.get(path[0] ?? "") : undefined;
    const { enum: listed = [], default: usual } = isObject(schema) ? schema : ({} as JsonObject);
    // A number that is its own default would not show whether the tool uses it.
    const isFree = (each: unknown): boolean => !taken.has(each) && !(typeof each === "number" && each === usual);
    const steps = Array.from({ length: TRIES }, (_, index) => index + 1);
    const others = [
      ...[listed].flat(),
      ...steps.map((serial) => otherValue(value, serial)),
      ...(typeof value === "number" ? steps.flatMap((serial) => [value - serial, value / (serial + 1)]) : []),
    ];
    const chosen =
      isFree(value) || isFixed(path[0] ?? "", value)
        ? value
        : (others.find((other) => isFree(other) && accepts(withValueAt(current, path, other) as JsonObject)) ?? value);
    taken.add(chosen);
    return withValueAt(current, path, chosen) as JsonObject;
  }, args);
}

function placesIn(value: unknown, path: string[] = []): { path: string[]; value: unknown }[] {
  if (typeof value === "string" || typeof value === "number") return [{ path, value }];
  return Object.entries(value ?? {}).flatMap(([key, inner]) => placesIn(inner, [...path, key]));
}

function withValueAt(within: unknown, [key, ...rest]: string[], value: unknown): unknown {
  const changed = (inner: unknown, at: string | number): unknown =>
    String(at) === key ? withValueAt(inner, rest, value) : inner;
  if (key === undefined) return value;
  return Array.isArray(within) ? within.map(changed) : mapValues(within as JsonObject, changed);
}
