import { branches, fieldSchemas, literalsOf, MAX_BRANCHES, typesOf } from "../system/schema/branches.ts";
import { normalize } from "../system/schema/normalize.ts";
import { BOUNDS, collect, type JsonType, NEVER, rangeOf, type Schema, typeOfValue } from "../system/schema/schema.ts";
import { attempt, type JsonObject, quoted, unique } from "../system/values.ts";

/** Why no arguments can satisfy a schema, where there is proof of it. What is not understood is taken to allow anything. */
export function contradictionIn(schema: JsonObject): string | undefined {
  const document = attempt(() => normalize(schema));
  let branchesLeft = MAX_BRANCHES;

  /** Why no value satisfies all of the schemas. */
  const refute = (schemas: Schema[], path: string): string | undefined => {
    const all = document && branchesLeft > 0 ? branches(schemas, document) : [];
    // References and unions can multiply the work without end, and a branch that is not looked at may be the way out.
    if ((branchesLeft -= all.length) <= 0) return undefined;
    const reasons = new Set<string>();
    for (const parts of all) {
      const reason = refuteBranch(parts, path);
      if (!reason) return undefined;
      reasons.add(reason);
    }
    return reasons.size > 1 ? `${path} has a union with no branch that a value can take` : [...reasons][0];
  };

  const refuteBranch = (parts: Schema[], path: string): string | undefined => {
    if (parts.includes(NEVER)) return `${path} allows no value (it is false, or its enum is empty)`;
    const types = typesOf(parts);
    if (types.length === 0) return `${path} has types that exclude each other`;
    if (literalsOf(parts)?.every((value) => !types.some((type) => [typeOfValue(value), typeof value].includes(type))))
      return `${path} has no const or enum value that fits the rest of its schema`;
    const reasons = types.map((type) => crossedBounds(type, parts, path) ?? refuteContents(type, parts, path));
    return reasons.includes(undefined) ? undefined : reasons[0];
  };

  const refuteContents = (type: JsonType, parts: Schema[], path: string): string | undefined => {
    if (type === "array" && rangeOf(parts, "minItems", "maxItems").min > 0)
      return refute(
        parts.flatMap(({ prefixItems, items = [] }) => prefixItems?.[0] ?? items),
        `${path}.items`,
      );
    for (const name of type === "object" ? unique(collect(parts, "required").flat()) : []) {
      const others = parts.filter((part) => fieldSchemas([part], name).length === 0 && !part.patternProperties);
      const additional = collect(others, "additionalProperties");
      if (additional.includes(NEVER))
        return `${path} requires ${quoted([name])}, which "additionalProperties": false forbids`;
      const reason = refute([...fieldSchemas(parts, name), ...additional], `${path}.${name}`);
      if (reason) return reason;
    }
    return undefined;
  };

  return document && refute([document.root], "parameters");
}

function crossedBounds(type: JsonType, parts: Schema[], path: string): string | undefined {
  if (type === "boolean" || type === "null") return undefined;
  const [least, most] = BOUNDS[type];
  const { min, max } = rangeOf(parts, least, most);
  if (min > max) return `${path} has ${least} above ${most}`;
  const { min: above, max: below } = rangeOf(parts, "exclusiveMinimum", "exclusiveMaximum");
  const isEmpty = least === "minimum" && (above >= Math.min(below, max) || min >= below);
  return isEmpty ? `${path} has bounds with no number between them` : undefined;
}
