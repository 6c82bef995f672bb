import { isDeepStrictEqual } from "node:util";
import { attempt, unique } from "../values.ts";
import { branches, fieldSchemas, literalsOf, typesOf } from "./branches.ts";
import { normalize } from "./normalize.ts";
import { BOUNDS, collect, type JsonType, NEVER, type Schema, typeOfValue } from "./schema.ts";

const MAX_DEPTH = 6;
const MAX_STEPS = 50_000;

/** The ways in which arguments that fitted a tool's schema no longer fit its new one, or no longer have an effect. */
export function breaksOf(before: unknown, after: unknown): string[] {
  if (!before || !after || isDeepStrictEqual(before, after)) return [];
  const [old, current] = [before, after].map((schema) => attempt(() => normalize(schema)));
  if (!old || !current) return [];
  let steps = 0;

  const compare = (olds: Schema[], news: Schema[], path: string[]): string[] => {
    if (path.length > MAX_DEPTH || ++steps > MAX_STEPS) return [];
    const name = JSON.stringify(path.join("."));
    const now = branches(news, current).filter((parts) => !parts.includes(NEVER));
    const taking = (type: JsonType): Schema[][] =>
      now.filter((parts) => typesOf(parts).some((each) => each === type || (each === "number" && type === "integer")));
    return branches(olds, old).flatMap((was) => {
      if (was.includes(NEVER)) return [];
      if (now.length === 0) return [`${name} no longer takes any value`];
      const takes = (value: unknown): boolean =>
        taking(typeOfValue(value)).some(
          (parts) => literalsOf(parts)?.some((each) => isDeepStrictEqual(each, value)) ?? true,
        );
      const lost = literalsOf(was)?.filter((value) => !takes(value));
      if (lost) return lost.map((value) => `${name} no longer takes ${JSON.stringify(value)}`);
      const types = path.length === 0 ? ["object" as const] : typesOf(was);
      const gone = types.filter((type) => taking(type).length === 0);
      if (gone.length > 0) return [`${name} no longer takes the type ${gone.join(" or ")}`];
      return types.flatMap((type) => {
        const open = taking(type).filter((parts) => !literalsOf(parts));
        if (type === "null" ? !takes(null) : type === "boolean" ? !takes(true) || !takes(false) : open.length === 0)
          return [`${name} now takes only ${JSON.stringify(now.flatMap((parts) => literalsOf(parts) ?? []))}`];
        // Of a union's branches, the one that is most like it has taken its place.
        return open.map((parts) => within(was, parts, type, path)).sort((a, b) => a.length - b.length)[0] ?? [];
      });
    });
  };

  const within = (was: Schema[], now: Schema[], type: JsonType, path: string[]): string[] => {
    if (type === "boolean" || type === "null") return [];
    const nameOf = (...more: string[]): string => JSON.stringify([...path, ...more].join("."));
    const added = (keyword: "pattern" | "format" | "required" | "uniqueItems"): unknown[] =>
      collect(now, keyword)
        .flat()
        .filter((rule) => !collect(was, keyword).flat().includes(rule));
    // Libraries close an object or a tuple by habit, which takes nothing from a caller who kept to its named parts.
    const isFreeForm =
      path.length > 0 && !was.some((part) => part.properties ?? part.patternProperties ?? part.prefixItems);
    const inner = (keyword: "items" | "additionalProperties"): string[] => {
      const earlier = collect(was, keyword);
      const later = collect(now, keyword).filter((schema) => schema !== NEVER || earlier.length > 0 || isFreeForm);
      return later.length > 0 ? compare(earlier, later, [...path, "*"]) : [];
    };
    const byKey = (keyword: "prefixItems" | "patternProperties"): string[] => {
      const [earlier = {}, later = {}] = [was, now].map(
        (parts) => Object(collect(parts, keyword)[0]) as Record<string, Schema>,
      );
      return Object.entries(earlier).flatMap(([key, schema]) =>
        later[key] ? compare([schema], [later[key]], [...path, keyword === "prefixItems" ? key : "*"]) : [],
      );
    };
    const [edges, wide] = [edgesOf(now, type), edgesOf(was, type)];
    const forms =
      type === "string" ? (["pattern", "format"] as const) : type === "array" ? (["uniqueItems"] as const) : [];
    const rules = [
      ...edges.flatMap(({ rule, height }, side) => (height > (wide[side]?.height ?? 0) ? rule : [])),
      ...forms.flatMap((keyword) => added(keyword).map((rule) => `${keyword} ${String(rule)}`)),
      ...(type === "number" || type === "integer" ? collect(now, "multipleOf") : [])
        .filter(
          (step) => ![...collect(was, "multipleOf"), type === "integer" ? 1 : NaN].some((old) => old % step === 0),
        )
        .map((step) => `multipleOf ${step}`),
    ].map((rule) => `${nameOf()} now has ${rule}`);
    if (type !== "object") return [...rules, ...(type === "array" ? [...inner("items"), ...byKey("prefixItems")] : [])];
    const fields = unique(collect(was, "properties").flatMap(Object.keys)).flatMap((field) =>
      fieldSchemas(now, field).length === 0
        ? `the parameter ${nameOf(field)} is gone`
        : compare(fieldSchemas(was, field), fieldSchemas(now, field), [...path, field]),
    );
    const required = added("required").map((field) => `${nameOf(String(field))} is now required`);
    return [...fields, ...required, ...rules, ...inner("additionalProperties"), ...byKey("patternProperties")];
  };
  return unique(compare([old.root], [current.root], []));
}

/** The tightest lower and upper bound. The greater its `height`, the less one allows, however it is spelt. */
function edgesOf(parts: Schema[], type: keyof typeof BOUNDS): { rule: string; height: number }[] {
  const isNumber = type === "number" || type === "integer";
  return BOUNDS[type].map((keyword, side) => {
    const exclusive = isNumber ? ([side ? "exclusiveMaximum" : "exclusiveMinimum"] as const) : [];
    // No length is below zero anyway, and zod gives each integer the bounds of the safe ones.
    const widest = { rule: "", height: isNumber || side ? Number.MIN_SAFE_INTEGER : 0 };
    return [keyword, ...exclusive]
      .flatMap((key) =>
        collect(parts, key).map((bound) => ({
          rule: `${key} ${bound}`,
          height: (side ? -bound : bound) + (key === keyword ? 0 : type === "integer" ? 1 : 1e-6),
        })),
      )
      .reduce((best, each) => (each.height > best.height ? each : best), widest);
  });
}
