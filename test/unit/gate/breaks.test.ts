import { Ajv2020 } from "ajv/dist/2020.js";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { breaksOf } from "../../../src/system/schema/breaks.ts";
import { seeded } from "../seeded.ts";

const [TEXT, NUMBER, INTEGER] = ["string", "number", "integer"].map((type) => ({ type }));
const object = (properties, required = []) => ({ type: "object", properties, required });
const list = (items, rest = {}) => ({ type: "array", items, ...rest });

/** Each gives a tool's schema with `schema` somewhere in it, and arguments with `value` in that place. */
const PLACES = {
  "at the top": [(schema) => object({ a: schema }), (value) => ({ a: value })],
  "in an object": [(schema) => object({ a: object({ b: schema }) }), (value) => ({ a: { b: value } })],
  "in a list": [(schema) => object({ a: list(schema) }), (value) => ({ a: [value] })],
  "in a record": [(schema) => object({ a: { type: "object", additionalProperties: schema } }), (b) => ({ a: { b } })],
  "in a record by pattern": [
    (schema) => object({ a: { type: "object", patternProperties: { "^.*$": schema } } }),
    (b) => ({ a: { b } }),
  ],
  "in a tuple": [(schema) => object({ a: { type: "array", prefixItems: [schema] } }), (value) => ({ a: [value] })],
  "behind a $ref": [(schema) => ({ ...object({ a: { $ref: "#/$defs/a" } }), $defs: { a: schema } }), (a) => ({ a })],
  "in an allOf": [(schema) => ({ allOf: [object({ a: schema }), object({ b: TEXT })] }), (a) => ({ a })],
  "in an anyOf": [
    (schema) => object({ a: { anyOf: [{ type: "null" }, object({ b: schema })] } }),
    (b) => ({ a: { b } }),
  ],
};

const CLOSED = { type: "object", additionalProperties: false };

/** From the wider schema to the narrower, with a value that only the wider takes. */
const NARROWINGS = [
  ["a lost enum value", { enum: ["x", "y"] }, { enum: ["x"] }, "y", 'no longer takes "y"'],
  ["a lost const", { anyOf: [{ const: 1 }, { const: 2 }] }, { const: 1 }, 2, "no longer takes 2"],
  ["a new enum", TEXT, { ...TEXT, enum: ["x"] }, "y", 'now takes only ["x"]'],
  ["a fixed switch", { type: "boolean" }, { const: true }, false, "now takes only [true]"],
  ["whole numbers only", NUMBER, INTEGER, 0.5, "no longer takes the type number"],
  ["a lost member", { anyOf: [TEXT, NUMBER] }, TEXT, 1, "no longer takes the type number"],
  ["a lost nullable", { ...TEXT, nullable: true }, TEXT, null, "no longer takes the type null"],
  ["a lower maximum", { ...NUMBER, maximum: 9 }, { ...NUMBER, maximum: 5 }, 7, "now has maximum 5"],
  ["an exclusive bound", { ...NUMBER, minimum: 0 }, { ...NUMBER, exclusiveMinimum: 0 }, 0, "exclusiveMinimum 0"],
  ["a wider step", { ...NUMBER, multipleOf: 2 }, { ...NUMBER, multipleOf: 4 }, 2, "now has multipleOf 4"],
  ["a least length", TEXT, { ...TEXT, minLength: 1 }, "", "now has minLength 1"],
  ["a pattern", TEXT, { ...TEXT, pattern: "^x" }, "y", "now has pattern ^x"],
  ["a shorter list", list(TEXT), list(TEXT, { maxItems: 1 }), ["x", "y"], "now has maxItems 1"],
  ["unique items", list(TEXT), list(TEXT, { uniqueItems: true }), ["x", "x"], "now has uniqueItems"],
  ["a required field", object({ c: TEXT }), object({ c: TEXT }, ["c"]), {}, 'c" is now required'],
  ["a lost field", object({ c: TEXT }), { ...object({}), additionalProperties: false }, { c: "x" }, 'c" is gone'],
  ["a closed record", { type: "object", additionalProperties: TEXT }, CLOSED, { c: "x" }, "no longer takes any value"],
  ["a closed free-form object", { type: "object" }, CLOSED, { c: 1 }, "no longer takes any value"],
  ["a list that must be empty", list(TEXT), list(false), ["x"], "no longer takes any value"],
];

const ajv = new Ajv2020({ strict: false, validateSchema: false, meta: false, code: { optimize: false } });

describe.each(Object.entries(PLACES))("%s", (_place, [schemaWith, argumentsWith]) => {
  test.each(NARROWINGS)("%s breaks callers, and the way back does not", (_, wide, narrow, value, words) => {
    const [before, after] = [wide, narrow].map(schemaWith);
    expect([before, after].map((schema) => ajv.validate(schema, argumentsWith(value)))).toEqual([true, false]);
    expect(breaksOf(before, after)).toEqual([expect.stringContaining(words)]);
    expect(breaksOf(after, before)).toEqual([]);
  });
});

test.each([
  ["another spelling of a bound", { ...INTEGER, exclusiveMinimum: 0 }, { ...INTEGER, minimum: 1 }],
  ["the bounds that zod gives an integer", INTEGER, { ...INTEGER, minimum: 1 - 2 ** 53, maximum: 2 ** 53 - 1 }],
  ["whole steps of an integer", INTEGER, { ...INTEGER, multipleOf: 1 }],
  ["a length of zero", TEXT, { ...TEXT, minLength: 0 }],
  ["an enum as a union", { ...TEXT, enum: ["x", "y"] }, { anyOf: [{ const: "y" }, { const: "x" }] }],
  ["nullable as a type", { ...TEXT, nullable: true }, { type: ["string", "null"] }],
  ["closing an object with named fields", object({ c: TEXT }), { ...object({ c: TEXT }), additionalProperties: false }],
  ["a bound on a type that it does not take", TEXT, { ...TEXT, minItems: 1, required: ["x"] }],
])("%s changes nothing", (_, one, other) => {
  const [before, after] = [one, other].map((a) => object({ a }));
  expect([breaksOf(before, after), breaksOf(after, before)]).toEqual([[], []]);
});

test("closing the schema of a tool with no parameters changes nothing", () => {
  expect(breaksOf({ type: "object" }, CLOSED)).toEqual([]);
});

test("a schema that refers to itself is compared, and one with a broken reference is not", () => {
  const tree = (name) => object({ name, children: list({ $ref: "#" }) });
  expect(breaksOf(tree(TEXT), tree(NUMBER))).toContain('"name" no longer takes the type string');
  expect(breaksOf(tree(TEXT), tree({ $ref: "#/nothing" }))).toEqual([]);
});

describe("of any schemas", () => {
  const some = (fields) => fc.record(fields, { requiredKeys: ["type"] });
  const bound = fc.integer({ min: 0, max: 2 });
  const plain = fc.oneof(
    some({
      type: fc.constant("string"),
      nullable: fc.constant(true),
      minLength: bound,
      maxLength: bound.map((n) => n + 2),
    }),
    some({ type: fc.constantFrom("number", "integer"), minimum: bound, exclusiveMinimum: bound }),
    fc.constantFrom({ type: "boolean" }, { type: "null" }),
  );
  const { schema } = fc.letrec((tie) => ({
    schema: fc.oneof(
      { maxDepth: 2 },
      plain,
      fc.subarray(["x", 1, true, null], { minLength: 1 }).map((values) => ({ enum: values })),
      tie("schema").map(list),
      fc.tuple(tie("schema"), fc.subarray(["c"])).map(([c, required]) => object({ c }, required)),
      fc.array(tie("schema"), { minLength: 1, maxLength: 3 }).map((anyOf) => ({ anyOf })),
    ),
  }));

  test("none breaks itself", () => {
    fc.assert(
      fc.property(
        schema,
        (a) => breaksOf(object({ a }), object({ a: { ...a, description: "Reworded" } })).length === 0,
      ),
      seeded(300),
    );
  });

  test("a further optional parameter, or a further member of a union, breaks nothing", () => {
    fc.assert(
      fc.property(schema, schema, (a, b) => {
        expect(breaksOf(object({ a }, ["a"]), object({ a, b }, ["a"]))).toEqual([]);
        expect(breaksOf(object({ a }), object({ a: { anyOf: [b, a] } }))).toEqual([]);
      }),
      seeded(300),
    );
  });

  test("one that refuses what the other took breaks it", () => {
    const leaves = ["", "x", "xy", "xyz", "longer", -1, 0, 0.5, 1, 1.5, 2, 2.5, 3, true, false, null, {}, []];
    const values = [...leaves, ...leaves.map((each) => [each]), ...leaves.map((c) => ({ c }))];
    fc.assert(
      fc.property(
        fc.oneof(plain, fc.record({ anyOf: fc.tuple(plain, plain) })),
        schema,
        fc.boolean(),
        (one, other, isInList) => {
          const [before, after] = [one, other].map((each) => (isInList ? list(each) : each));
          const [took, takes] = [before, after].map((each) => ajv.compile(each));
          const isLost = values.some((value) => took(value) && !takes(value));
          return !isLost || breaksOf(object({ a: before }), object({ a: after })).length > 0;
        },
      ),
      seeded(300),
    );
  });
});
