import { isDeepStrictEqual } from "node:util";
import { createValidator } from "../arguments/solver/validator.ts";
import type { Misfit } from "../evidence/call.ts";
import { branches, fieldSchemas, isOpen, literalsOf, typesOf } from "../system/schema/branches.ts";
import {
  collect,
  NEVER,
  NUMERIC_KEYWORDS,
  type Schema,
  type SchemaDocument,
  typeOfValue,
} from "../system/schema/schema.ts";
import { attempt, isObject, jsonIn, shorten, unique } from "../system/values.ts";

export interface Holding {
  /** A required field with this mark travels only the other way. */
  spares: "readOnly" | "writeOnly";
  /** Numbers, switches and lists are spelt as texts, as in a query. */
  isText?: boolean;
}

const MAX_STEPS = 20_000;
const MAX_ITEMS = 20;
/** In floating point, 19.99 is no multiple of 0.01. */
const LIMITS = [...NUMERIC_KEYWORDS.filter((key) => key !== "multipleOf"), "pattern", "format"] as const;
const accepts = createValidator({ root: {}, definitions: new Map() });

/** How a value departs from a schema. Of a union, the branch that it is most like counts, and it may fit several. */
export function misfitsIn(whole: unknown, document: SchemaDocument | undefined, start: string, how: Holding): Misfit[] {
  let steps = 0;
  const weight = (misfits: Misfit[], at: string): number =>
    misfits.reduce((sum, { kind, at: place }) => {
      const ofWhole = kind === "value" ? 1e6 : 2e6;
      return sum + (kind === "unknown" ? 1 : place === at ? ofWhole : kind === "value" ? 3000 : 1000);
    }, 0);

  const visit = (value: unknown, schemas: Schema[], at: string): Misfit[] => {
    if (!document || ++steps > MAX_STEPS) return [];
    const options = branches(schemas, document);
    const tried = options.flatMap((parts) =>
      spellings(value, how).map((each) => inBranch(each, parts, options.flat(), at)),
    );
    return tried.sort((a, b) => weight(a, at) - weight(b, at))[0] ?? [];
  };

  const inBranch = (value: unknown, parts: Schema[], all: Schema[], at: string): Misfit[] => {
    const [type, types, literals] = [typeOfValue(value), typesOf(parts), literalsOf(parts)];
    const misfit = (kind: Misfit["kind"], expected: string): Misfit[] => [
      { kind, at, expected: shorten(expected, 200), value },
    ];
    // Parts that allow nothing together are a fault of the description.
    if (types.length === 0 || literals?.length === 0 || parts.includes(NEVER)) return [];
    if (value === null && collect(parts, "marks").flat().includes("nullable")) return [];
    // YAML makes a number of an unquoted 1 in a list of texts.
    if (
      literals?.some((each) => isDeepStrictEqual(each, value) || (types.includes("string") && String(each) === value))
    )
      return [];
    if (!types.includes(type) && !(type === "integer" && types.includes("number")))
      return misfit("type", types.join(" or "));
    if (literals) return misfit("value", `one of ${JSON.stringify(literals)}`);
    if (Array.isArray(value))
      return value
        .slice(collect(parts, "prefixItems")[0]?.length, MAX_ITEMS)
        .flatMap((item) => visit(item, collect(parts, "items"), `${at}[]`));
    if (!isObject(value)) {
      // A mock's values need only be of the right kind.
      const limits =
        how.spares === "writeOnly"
          ? []
          : LIMITS.flatMap((key) => collect(parts, key).map((limit) => ({ [key]: limit })));
      const broken = limits.find((limit) => attempt(() => accepts([limit], value)) === false);
      return broken ? misfit("value", JSON.stringify(broken)) : [];
    }
    const isSpared = (name: string): boolean =>
      branches(fieldSchemas(parts, name), document as SchemaDocument)
        .flat()
        .some(({ marks }) => marks?.includes(how.spares));
    const isKnown = (name: string): boolean => fieldSchemas(all, name).length > 0 || isOpen(all);
    const required = unique(collect(parts, "required").flat());
    const missing = required.filter((name) => !(name in value) && isKnown(name) && !isSpared(name));
    return [
      ...missing.map((name): Misfit => ({ kind: "missing", at: `${at}.${name}`, expected: "", value })),
      ...Object.entries(value).flatMap(([name, field]): Misfit[] =>
        isKnown(name) || required.includes(name)
          ? visit(field, fieldSchemas(parts, name), `${at}.${name}`)
          : [{ kind: "unknown", at: `${at}.${name}`, expected: "", value: field }],
      ),
    ];
  };
  return visit(whole, document ? [document.root] : [], start);
}

function spellings(value: unknown, { isText }: Holding): unknown[] {
  if (!isText || typeof value !== "string") return [value];
  const asSwitch = /^(true|false|0|1)$/i.test(value) ? /^[t1]/i.test(value) : undefined;
  const read = [jsonIn(value), /^\d+$/.test(value) ? Number(value) : undefined, asSwitch];
  const lists = [",", "|", " "].map((mark) => value.split(mark));
  return [
    value,
    ...read.filter((each) => each !== undefined),
    ...lists.filter((list, index) => index === 0 || list.length > 1),
  ];
}
