import { Ajv2020 } from "ajv/dist/2020.js";
import formats from "ajv-formats";
import fc from "fast-check";
import { expect, test } from "vitest";
import { withDistinctValues } from "../../../src/arguments/plan/distinct.ts";
import { leavesOf, mapValues } from "../../../src/system/values.ts";
import { seeded } from "../seeded.ts";

const ajv = formats(new Ajv2020({ strict: false, validateSchema: false, meta: false }));
const NUMBER = [{ type: "integer" }, 1];

/** Each parameter is its schema and the value that it starts with. */
function distinct(parameters, isFixed = () => false) {
  const schemas = mapValues(parameters, ([schema]) => schema);
  const accepts = (args) => Object.entries(args).every(([name, value]) => ajv.validate(schemas[name], value));
  const solved = mapValues(parameters, ([, value]) => value);
  const args = withDistinctValues(solved, new Map(Object.entries(schemas)), { accepts, isFixed });
  expect(accepts(args)).toBe(true);
  return args;
}

const ROOMY = [
  NUMBER,
  [{ type: "integer", maximum: 1 }, 1],
  [{ type: "number", exclusiveMinimum: 0, maximum: 1 }, 1],
  [{ type: "string" }, "probe-text"],
  [{ type: "string", format: "email" }, "probe-mail@example.com"],
  [{ type: "string", format: "date" }, "2026-01-15"],
  [{ type: "string", format: "date-time" }, "2026-01-15T10:00:00Z"],
  [{ type: "string", format: "uuid" }, "00000000-0000-4000-8000-000000000001"],
  [{ type: "array" }, [{ a: 1, b: "probe-text" }, 1]],
];
const TIGHT = [
  [{ const: 1 }, 1],
  [{ enum: ["a", "b"] }, "a"],
  [{ maxLength: 10 }, "probe-text"],
  [{}, true],
  [{}, null],
];
const parametersOf = (kinds) =>
  fc.dictionary(fc.constantFrom("a", "b", "c", "from", "to", "maxAge"), fc.constantFrom(...kinds));

test("each place gets a value of its own where its schema has room", () => {
  fc.assert(
    fc.property(parametersOf(ROOMY), (parameters) => {
      const values = leavesOf(distinct(parameters));
      expect([...new Set(values)]).toEqual(values);
    }),
    seeded(200),
  );
});

test("the values stay valid where it has none, and the order of the parameters plays no part", () => {
  fc.assert(
    fc.property(parametersOf([...ROOMY, ...TIGHT]), (parameters) => {
      expect(distinct(Object.fromEntries(Object.entries(parameters).toReversed()))).toEqual(distinct(parameters));
    }),
    seeded(200),
  );
});

test.each([
  ["startDate", "endDate", "2026-01-15"],
  ["since", "before", "2026-01-15T10:00:00Z"],
  ["min_price", "max_price", 1],
])("%s stays below %s", (start, end, value) => {
  const args = distinct({ [end]: [{}, value], [start]: [{}, value] });
  expect(args[start] < args[end]).toBe(true);
});

test("a date stays one although its schema takes any text", () => {
  const { days } = distinct({ days: [{}, Array.from({ length: 20 }, () => "2026-02-15")] });
  expect(days.filter((day) => !ajv.validate({ type: "string", format: "date" }, day))).toEqual([]);
});

test("a number is not its own default, and a fixed value stays", () => {
  expect(distinct({ page: [{ default: 1 }, 1] })).toEqual({ page: 2 });
  expect(distinct({ a: NUMBER, mode: NUMBER }, (name) => name === "mode")).toEqual({ a: 1, mode: 1 });
});
