// Most calls of a tool differ in one value, so the file tells a call as its difference from an earlier one.
import { isDeepStrictEqual } from "node:util";
import { isObject, type JsonObject, mapValues } from "../../system/values.ts";

const ABSENT = "<absent>";

export function packed(calls: JsonObject): JsonObject {
  const all = Object.entries(calls);
  const sizeOf = (call: unknown): number => JSON.stringify(call).length;
  const plain = (call: unknown): unknown => JSON.parse(JSON.stringify(call));
  const routesOf = (call: unknown): string => JSON.stringify(call, ["requests", "to"]);
  return mapValues(calls, (call, title) => {
    const earlier = all.slice(0, Object.keys(calls).indexOf(title));
    const told = earlier
      .filter(([, other]) => fit(other, call) && routesOf(other) === routesOf(call))
      .map(([like, other]) => ({ like, ...(patchOf(other, call) as object) }))
      // A value may look like the mark, and a field like one that every object has.
      .filter(({ like, ...patch }) => isDeepStrictEqual(patched(plain(calls[like]), plain(patch)), plain(call)));
    return [call, ...told].reduce((best, each) => (sizeOf(each) < sizeOf(best) ? each : best));
  });
}

export function unpacked(calls: JsonObject): JsonObject {
  const whole = new Map<unknown, unknown>();
  return mapValues(calls, (call, title) => {
    const { like, ...patch } = isObject(call) ? call : ({} as JsonObject);
    if (like !== undefined && !whole.has(like))
      throw new Error(`the call "${title}" is like one that is not before it`);
    return whole.set(title, like === undefined ? call : patched(whole.get(like), patch)).get(title);
  });
}

/** Two objects, or two lists of as many objects, are compared part by part. */
function fit(one: unknown, other: unknown): boolean {
  if (!Array.isArray(one) || !Array.isArray(other)) return isObject(one) && isObject(other);
  return one.length === other.length && [...one, ...other].every(isObject);
}

function patchOf(base: unknown, value: unknown): unknown {
  if (!fit(base, value)) return value === undefined ? ABSENT : value;
  const [was, is] = [base, value] as [JsonObject, JsonObject];
  if (Array.isArray(value)) return value.map((item, index) => patchOf(was[index], item));
  return mapValues({ ...was, ...is }, (_, key) =>
    isDeepStrictEqual(was[key], is[key]) ? undefined : patchOf(was[key], is[key]),
  );
}

function patched(base: unknown, patch: unknown): unknown {
  if (!fit(base, patch)) return patch;
  const [was, changes] = [base, patch] as [JsonObject, JsonObject];
  if (Array.isArray(patch)) return patch.map((item, index) => patched(was[index], item));
  const kept = Object.entries({ ...was, ...changes }).filter(([key]) => changes[key] !== ABSENT);
  return Object.fromEntries(
    kept.map(([key, value]) => [key, Object.hasOwn(changes, key) ? patched(was[key], value) : value]),
  );
}
