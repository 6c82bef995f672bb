import { isDeepStrictEqual } from "node:util";
import { isObject, type JsonObject } from "../../system/values.ts";

// JSON merge patches, as the host's `config.patch` takes them: objects merge, `null` deletes, all else replaces.

/** The patch that takes `patch` back. */
export function inverseOf(patch: JsonObject, before: JsonObject): JsonObject {
  const entries = Object.entries(patch).map(([key, value]) => {
    const old = Object.hasOwn(before, key) ? before[key] : null;
    return [key, isObject(value) && isObject(old) ? inverseOf(value, old) : old];
  });
  return Object.fromEntries(entries) as JsonObject;
}

/** One patch that does to `config` what these do in turn. */
export function inOne(patches: JsonObject[], config: JsonObject): JsonObject {
  return patchBetween(config, patches.reduce(patched, config));
}

export function patched(config: JsonObject, patch: JsonObject): JsonObject {
  const entries = Object.entries({ ...config, ...patch }).flatMap(([key, value]) => {
    if (!Object.hasOwn(patch, key)) return [[key, value]];
    const old = config[key];
    return value === null ? [] : [[key, isObject(value) ? patched(isObject(old) ? old : {}, value) : value]];
  });
  return Object.fromEntries(entries) as JsonObject;
}

function patchBetween(before: JsonObject, after: JsonObject): JsonObject {
  const entries = Object.keys({ ...before, ...after }).flatMap((key) => {
    const [old, value] = [before[key], after[key]];
    if (isDeepStrictEqual(old, value)) return [];
    return [[key, isObject(old) && isObject(value) ? patchBetween(old, value) : (value ?? null)]];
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
