import { existsSync } from "node:fs";
import { dirname, isAbsolute, resolve } from "node:path";
import JSON5 from "json5";
import { messageOf, UsageError } from "../../../system/errors.ts";
import { readText } from "../../../system/files.ts";
import { isWithin, realPathOf } from "../../../system/paths.ts";
import { isObject, mapValues } from "../../../system/values.ts";

const MAX_DEPTH = 10;

interface Place {
  file: string;
  /** The files that led to this one, outermost first. */
  includers: string[];
  roots: string[];
}

/** A JSON5 file with every `$include` resolved. Includes must stay in the file's folder, or in one of `moreRoots`. */
export function readWithIncludes(file: string, moreRoots: string[]): unknown {
  return load({ file, includers: [], roots: [dirname(file), ...moreRoots.filter((root) => isAbsolute(root))] });
}

function load(place: Place): unknown {
  const { file, includers } = place;
  let parsed: unknown;
  try {
    parsed = JSON5.parse(readText(file));
  } catch (error) {
    const origin = includers.length > 0 ? `, which ${includers.at(-1)} includes,` : "";
    throw new UsageError(`${file}${origin} cannot be read: ${messageOf(error).replace("JSON5: ", "")}`);
  }
  return expand(parsed, place);
}

function expand(value: unknown, place: Place): unknown {
  if (Array.isArray(value)) return value.map((item) => expand(item, place));
  if (!isObject(value)) return value;
  const { $include: paths, ...rest } = value;
  const siblings = mapValues(rest, (item) => expand(item, place));
  if (paths === undefined) return siblings;

  const included = Array.isArray(paths)
    ? paths.map((path) => include(path, place)).reduce(combine, {})
    : include(paths, place);
  if (Object.keys(siblings).length === 0) return included;
  if (isObject(included)) return combine(included, siblings);
  throw new UsageError(`${place.file} has keys beside the $include of ${JSON.stringify(paths)}, which is no object.`);
}

function include(path: unknown, { file: includer, includers: earlier, roots }: Place): unknown {
  if (typeof path !== "string")
    throw new UsageError(`${includer} has the $include ${JSON.stringify(path)}; expected a path or a list of paths.`);
  const file = resolve(dirname(includer), path);
  const includers = [...earlier, includer];
  if (includers.includes(file)) throw new UsageError(`The includes form a cycle: ${[...includers, file].join(" → ")}`);
  if (includers.length > MAX_DEPTH)
    throw new UsageError(`${includer} includes ${path} more than ${MAX_DEPTH} levels deep, which OpenClaw refuses.`);
  const isInRoots = roots.some((root) => isWithin(root, file));
  const staysThere = roots.some((root) => isWithin(realPathOf(root) ?? root, realPathOf(file) ?? file));
  if (!isInRoots || (existsSync(file) && !staysThere)) {
    throw new UsageError(
      `${includer} includes ${path}, which is outside ${roots[0]}. OpenClaw refuses that unless OPENCLAW_INCLUDE_ROOTS names its folder.`,
    );
  }
  return load({ file, includers, roots });
}

/** Unlike elsewhere in the kit, lists are joined. */
function combine(base: unknown, change: unknown): unknown {
  if (Array.isArray(base) && Array.isArray(change)) return [...base, ...change];
  if (!isObject(base) || !isObject(change)) return change;
  return { ...base, ...mapValues(change, (value, key) => combine(base[key], value)) };
}
