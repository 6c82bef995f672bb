import { isDeepStrictEqual } from "node:util";
import { attempt, unique } from "../values.ts";
import { branches, fieldSchemas, literalsOf, typesOf } from "./branches.ts";
import { normalize } from "./normalize.ts";
import { BOUNDS, collect, type JsonType, rangeOf, type Schema, typeOfValue } from "./schema.ts";

const MAX_DEPTH = 6;
const MAX_STEPS = 50_000;
const RANGES = [...Object.values(BOUNDS), ["exclusiveMinimum", "exclusiveMaximum"] as const];

/** The ways in which arguments that fitted a tool's schema no longer fit its new one, or no longer have an effect. */
export function breaksOf(before: unknown, after: unknown): string[] {
  if (!before || !after || isDeepStrictEqual(before, after)) return [];
  const [old, current] = [before, after].map((schema) => attempt(() => normalize(schema)));
  if (!old || !current) return [];
  let steps = 0;

  const compare = (olds: Schema[], news: Schema[], path: string[]): string[] => {
    if (path.length > MAX_DEPTH || ++steps > MAX_STEPS) return [];
    const name = JSON.stringify(path.join("."));
    const now = branches(news, current);
    const taking = (type: JsonType): Schema[][] =>
      now.filter((parts) => typesOf(parts).some((each) => each === type || (each === "number" && type === "integer")));
    return branches(olds, old).flatMap((was) => {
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
        if (type === "boolean" ? !takes(true) || !takes(false) : open.length === 0 && type !== "null")
          return [`${name} now takes only ${JSON.stringify(now.flatMap((parts) => literalsOf(parts) ?? []))}`];
        // Of a union's branches, the one that is most like it has taken its place.
        return open.map((parts) => within(was, parts, path)).sort((a, b) => a.length - b.length)[0] ?? [];
      });
    });
  };

  const within = (was: Schema[], now: Schema[], path: string[]): string[] => {
    const nameOf = (...more: string[]): string => JSON.stringify([...path, ...more].join("."));
    const fields = unique(collect(was, "properties").flatMap(Object.keys)).flatMap((field) =>
      fieldSchemas(now, field).length === 0
        ? `the parameter ${nameOf(field)} is gone`
        : compare(fieldSchemas(was, field), fieldSchemas(now, field), [...path, field]),
    );
    const required = collect(now, "required")
      .flat()
      .filter((field) => !collect(was, "required").flat().includes(field));
    const narrowed = RANGES.flatMap(([lower, upper]) => {
      const [{ min, max }, wide] = [rangeOf(now, lower, upper), rangeOf(was, lower, upper)];
      // No length is below zero anyway.
      const isRaised = min > wide.min && (min > 0 || /imum$/.test(lower));
      return [isRaised ? `${lower} ${min}` : [], max < wide.max ? `${upper} ${max}` : []].flat();
    });
    const forms = (["pattern", "format"] as const).flatMap((keyword) =>
      collect(now, keyword).flatMap((rule) => (collect(was, keyword).includes(rule) ? [] : `${keyword} ${rule}`)),
    );
    const [items = [], itemsNow = []] = [was, now].map((parts) => collect(parts, "items"));
    return [
      ...fields,
      ...required.map((field) => `${nameOf(field)} is now required`),
      ...[...narrowed, ...forms].map((rule) => `${nameOf()} now has ${rule}`),
      ...(itemsNow.length > 0 && typesOf(was).includes("array") ? compare(items, itemsNow, [...path, "*"]) : []),
    ];
  };
  return unique(compare([old.root], [current.root], []));
}
