import { isDeepStrictEqual } from "node:util";
import { isObject, type JsonObject, merge } from "../../../system/values.ts";

// JSON merge patches, as the host's `config.patch` takes them: objects merge, `null` deletes, all else replaces.

export interface Change {
  patch: JsonObject;
  before: JsonObject;
}

/** The patch that takes `patch` back, if nobody else has written since. */
export function inverseOf(patch: JsonObject, before: JsonObject): JsonObject {
  return patchBetween(merge(before, patch), before);
}

/** `config` without a change. What others have put into an object that the change added stays, and so do their deletions. */
export function undone(config: JsonObject, { patch, before }: Change): JsonObject {
  const entries = Object.keys({ ...config, ...patch }).flatMap((key) => {
    const [now, value] = [config[key], patch[key]];
    if (!Object.hasOwn(patch, key)) return [[key, now]];
    const old = Object.hasOwn(before, key) ? before[key] : undefined;
    if (!isObject(value) || !(isObject(old) || old === undefined)) return old === undefined ? [] : [[key, old]];
    if (!isObject(now)) return now === undefined ? [] : [[key, now]];
    const rest = undone(now, { patch: value, before: old ?? {} });
    return old === undefined && Object.keys(rest).length === 0 ? [] : [[key, rest]];
  });
  return Object.fromEntries(entries) as JsonObject;
}

export function patchBetween(before: JsonObject, after: JsonObject): JsonObject {
  const entries = Object.keys({ ...before, ...after }).flatMap((key) => {
    const [old, value] = [before[key], after[key]];
    if (!isObject(old) || !isObject(value)) return isDeepStrictEqual(old, value) ? [] : [[key, value ?? null]];
    const inner = patchBetween(old, value);
    return Object.keys(inner).length > 0 ? [[key, inner]] : [];
  });
  return Object.fromEntries(entries) as JsonObject;
}

/** The paths of the values that a patch replaces or deletes, and that satisfy `test`. */
export function pathsLostTo(patch: unknown, before: unknown, test: (value: unknown) => boolean, path = ""): string[] {
  if (!isObject(before)) return test(before) ? [path] : [];
  return Object.keys(isObject(patch) ? patch : before).flatMap((key) =>
    pathsLostTo(isObject(patch) ? patch[key] : null, before[key], test, path ? `${path}.${key}` : key),
  );
}
