import { describe, expect, test } from "vitest";
import { z } from "zod";
import { makeArguments, makeVariants, withDeadline } from "../../src/arguments/solver/make.ts";
import { MAX_SCHEMA_DEPTH } from "../../src/system/schema/schema.ts";

const variantsOf = (schema) => Object.values(makeVariants(schema, argsFor(schema))).flat();

const string = { type: "string" };
const integer = { type: "integer" };
const boolean = { type: "boolean" };
const object = (properties, rest = {}) => ({ type: "object", properties, required: Object.keys(properties), ...rest });
const optional = (properties, rest = {}) => ({ type: "object", properties, ...rest });
const array = (items, rest = {}) => ({ type: "array", items, ...rest });
// Parsed, because an object literal with a `then` looks like a promise.
const when = (condition, consequence) =>
  JSON.parse(`{"if":${JSON.stringify(condition)},"then":${JSON.stringify(consequence)}}`);

function argsFor(schema) {
  const made = makeArguments(schema);
  if ("impossible" in made) throw new Error(made.impossible);
  return made.args;
}

function nested(levels, wrap = (inner) => object({ x: inner })) {
  let schema: unknown = string;
  for (let level = 1; level < levels; level++) schema = wrap(schema);
  return schema;
}

describe("one parameter", () => {
  test.each([
    [string, "probe-x"],
    [{}, "probe-x"],
    [{ ...string, minLength: 9 }, "probe-xxx"],
    [{ ...string, maxLength: 3 }, "pro"],
    [{ ...string, pattern: "^[A-Z_]+$" }, "PROBE_X"],
    [{ ...string, pattern: "\\.md$" }, "probe-x.md"],
    [{ ...string, format: "date-time" }, "2026-01-15T12:00:00Z"],
    [{ ...string, format: "unheard-of" }, "probe-x"],
    [boolean, false],
    [{ ...boolean, default: true }, true],
    [{ ...boolean, examples: [true] }, false],
    [{ type: "number" }, 1],
    [{ type: "number", exclusiveMinimum: 0, exclusiveMaximum: 1 }, 0.5],
    [{ type: "number", minimum: 0.15, maximum: 0.25, multipleOf: 0.1 }, 0.2],
    [{ ...integer, minimum: 10, multipleOf: 7 }, 14],
    [{ ...integer, maximum: -3 }, -3],
    [{ allOf: [integer, { multipleOf: 4 }, { multipleOf: 6 }] }, 12],
    [{ oneOf: [integer, { type: "number" }] }, 0.5],
    [{ ...string, default: "given" }, "given"],
    [{ ...string, default: "", examples: ["shown"] }, "shown"],
    [{ ...integer, default: "ten" }, 1],
    [{ ...array(string), default: [] }, ["probe-x"]],
    [{ enum: [null, "", "a"] }, "a"],
    [{ anyOf: [{ const: "a" }, { const: "b" }], default: "b" }, "b"],
    [{ anyOf: [{ type: "null" }, integer], default: null }, 1],
    [{ type: ["null", "string"] }, "probe-x"],
    [{ enum: ["a", "b"], not: { const: "a" } }, "b"],
    [array(string, { minItems: 2, uniqueItems: true }), ["probe-x", "probe-x-2"]],
    [array(object({ on: boolean }), { minItems: 2, uniqueItems: true }), [{ on: false }, { on: true }]],
    [array([integer, boolean], { additionalItems: false }), [1, false]],
    [{ type: "array", prefixItems: [boolean], items: integer, minItems: 2 }, [false, 1]],
    [array(integer, { contains: { minimum: 5 }, maxContains: 1, minItems: 2 }), [5, 1]],
    [{ type: "object", additionalProperties: integer }, { "probe-key": 1 }],
    [{ type: "object", patternProperties: { "^[0-9]+$": boolean }, additionalProperties: false }, { 1: false }],
    [optional({ a: integer, b: integer }), { a: 1 }],
  ])("%j gets %j", (schema, value) => {
    expect(argsFor(object({ x: schema }))).toEqual({ x: value });
  });

  test.each([
    "^[A-Z]{3}-\\d{4}$",
    "^#[0-9a-f]{6}$",
    "^\\p{Lu}\\p{Ll}+$",
    "^[\\u4e00-\\u9fa5]+$",
    "^(?=.*[A-Z])(?=.*\\d)(?=.*[!?]).{7,}$",
    "^a*$",
    "^[\\w-]+/[\\w-]+$",
  ])("matches %s", (pattern) => {
    expect(argsFor(object({ x: { ...string, pattern, minLength: 1 } })).x).toMatch(new RegExp(pattern, "u"));
  });
});

describe("addresses are reserved ones", () => {
  test.each([
    ["x", { format: "uri" }, "https://probe.invalid/probe-x"],
    ["x", { format: "email" }, "probe-x@probe.invalid"],
    ["x", { format: "hostname" }, "probe.invalid"],
    ["x", { format: "ipv4" }, "192.0.2.1"],
    ["x", { format: "ipv6" }, "2001:db8::1"],
    ["x", { pattern: "^[a-z]+\\.com$" }, "example.com"],
    ["x", { pattern: "^https?://.+" }, "https://probe.invalid/probe-x"],
    ["baseURL", {}, "https://probe.invalid/probe-base-url"],
    ["email_address", {}, "probe-email-address@probe.invalid"],
    ["emailSubject", {}, "probe-emailSubject"],
    ["url", { default: "http://localhost:8080" }, "https://probe.invalid/probe-url"],
    ["host", { default: "db" }, "probe.invalid"],
    ["to", { examples: ["ada@mail.com", "ada@example.org"] }, "ada@example.org"],
    ["file", { default: "README.md" }, "README.md"],
  ])("%s %j gets %s", (name, rules, value) => {
    expect(argsFor(object({ [name]: { ...string, ...rules } }))).toEqual({ [name]: value });
  });
});

describe("whole schemas", () => {
  test.each([undefined, null, true, {}, [], "text", { type: "object", properties: null }])(
    "%j needs nothing",
    (schema) => {
      expect(argsFor(schema)).toEqual({});
    },
  );

  test("sloppy keywords are understood or dropped", () => {
    const properties = {
      a: { type: "Int", minimum: 1, exclusiveMinimum: true, required: true },
      b: { type: "any", pattern: "(", minLength: "3" },
      c: "boolean",
      d: { ...string, pattern: "^a\\-b$", nullable: true },
      constructor: integer,
    };
    expect(argsFor({ properties, required: "a" })).toEqual({ a: 2, b: "probe-b", c: false, d: "a-b", constructor: 1 });
  });

  test("optional parameters are filled as far as the result stays valid", () => {
    const properties = { a: integer, b: integer, never: false, huge: array(string, { minItems: 1e9 }), c: integer };
    expect(argsFor(optional(properties))).toEqual({ a: 1, b: 1, c: 1 });
    expect(argsFor(optional(properties, { maxProperties: 1 }))).toEqual({ a: 1 });
    expect(argsFor(optional(properties, { oneOf: [{ required: ["a"] }, { required: ["b"] }] }))).toEqual({
      a: 1,
      c: 1,
    });
  });

  test("conditions and dependencies are followed", () => {
    const rules = { ...when(object({ a: { const: 1 } }), object({ b: { const: 7 } })), dependencies: { b: ["c"] } };
    expect(argsFor(object({ a: integer }, rules))).toEqual({ a: 1, b: 7, c: "probe-c" });
  });

  test("references resolve by pointer, anchor and repeated id", () => {
    const tree = () => object({ children: array({ $ref: "Tree" }) }, { $id: "Tree" });
    const schema = object(
      { a: { $ref: "#/definitions/a~1b" }, b: { $ref: "#flag" }, c: tree(), d: tree() },
      { definitions: { "a/b": integer, flag: { ...boolean, $anchor: "flag" } } },
    );
    const made = { children: [{ children: [{ children: [] }] }] };
    expect(argsFor(schema)).toEqual({ a: 1, b: false, c: made, d: made });
  });

  test("recursion ends after a few levels", () => {
    const list = object({ next: { anyOf: [{ $ref: "#" }, { type: "null" }] } });
    expect(argsFor(list)).toEqual({ next: { next: { next: null } } });
  });

  test.each(["draft-7", "draft-2020-12"] as const)("zod accepts what is made from its %s schema", (target) => {
    const formats = [
      z.email(),
      z.url(),
      z.uuid(),
      z.ipv4(),
      z.ipv6(),
      z.cidrv4(),
      z.base64(),
      z.e164(),
      z.ulid(),
      z.hostname(),
    ];
    const parameters = z.strictObject({
      ...Object.fromEntries(formats.map((format, index) => [`p${index}`, format])),
      moments: z.tuple([z.iso.datetime(), z.iso.date(), z.iso.time(), z.iso.duration()]),
      counts: z.record(z.enum(["a", "b"]), z.int().positive()),
      key: z.string().startsWith("sk_").endsWith("_z").min(20),
      anything: z.json(),
    });
    expect(parameters.safeParse(argsFor(z.toJSONSchema(parameters, { target }))).error).toBeUndefined();
  });

  test("types that all refer to each other stay small", () => {
    const link = (index) => ({ anyOf: [{ $ref: `#/$defs/${index % 15}` }, { type: "null" }] });
    const types = Array.from({ length: 15 }, (_, at) => [
      at,
      object({ a: link(at + 1), b: link(at + 2), c: link(at + 3) }),
    ]);
    const args = argsFor(object({ x: link(0) }, { $defs: Object.fromEntries(types) }));
    expect(JSON.stringify(args).length).toBeLessThan(2000);
  });

  test("the result shares nothing with the schema", () => {
    const schema = object({ x: { default: ["a"] } });
    expect(argsFor(schema).x).not.toBe(schema.properties.x.default);
  });

  test("the deepest allowed schema works", () => {
    expect(makeArguments(nested(MAX_SCHEMA_DEPTH))).toHaveProperty("args");
  });
});

describe("impossible schemas name the cause", () => {
  const chain = Array.from({ length: 1000 }, (_, index) => object({ x: { $ref: `#/$defs/${(index + 1) % 1000}` } }));
  test.each([
    ["one level too many", nested(MAX_SCHEMA_DEPTH + 1), "more than 64 levels"],
    ["1,000 levels", nested(1000), "more than 64 levels"],
    ["100,000 unions", nested(100_000, (inner) => ({ anyOf: [inner] }) as never), "more than 64 levels"],
    ["a chain of references", { $ref: "#/$defs/0", $defs: Object.fromEntries(chain.entries()) }, "more than 64 levels"],
    ["false", false, "allows no value"],
    ["no object", string, "arguments are an object"],
    ["crossed bounds", object({ a: object({ b: { ...integer, minimum: 2, maximum: 1 } }) }), '"a.b" has rules'],
    ["too few unique values", object({ x: array(boolean, { minItems: 3, uniqueItems: true }) }), '"x'],
    ["endless recursion", object({ x: { $ref: "#" } }), "itself without end"],
    ["a reference loop", { allOf: [{ $ref: "#" }] }, "leads back to itself"],
    ["a remote reference", object({ x: { $ref: "https://probe.invalid/s.json" } }), "not fetched"],
    ["a dangling reference", object({ x: { $ref: "#/$defs/gone" } }), "points to nothing"],
    ["a huge array", object({ x: array(string, { minItems: 1e9 }) }), "1000000000 items"],
    ["a huge object", { minProperties: 1e9 }, "1000000000 properties"],
    ["a huge string", object({ x: { ...string, minLength: 1e9 } }), "100000 characters"],
    ["a huge pattern", object({ x: { ...string, pattern: "^((a{999}){999}){999}$" } }), "100000 characters"],
    [
      "large arrays of large arrays",
      object({ x: nested(5, (inner) => array(inner, { minItems: 999 }) as never) }),
      "100000 characters",
    ],
    ["a real host", object({ x: { ...string, pattern: "^https://[a-z]+\\.io/$" } }), "may be real"],
  ])("%s", (_, schema, cause) => {
    expect(makeArguments(schema)).toEqual({ impossible: expect.stringContaining(cause) });
  });

  test("a pattern that backtracks without end is interrupted", () => {
    expect(() => withDeadline(20, () => /^(a+)+$/.test(`${"a".repeat(60)}!`))).toThrow("more than 20 ms");
  });
});

describe("variants", () => {
  test("change one choice at a time, selectors first", () => {
    const action = { anyOf: [{ const: "get" }, { const: "put" }, { type: "null" }] };
    const schema = object({ force: boolean, id: { anyOf: [integer, string] }, action });
    expect(variantsOf(schema)).toEqual([
      { force: false, id: 1, action: "put" },
      { force: true, id: 1, action: "get" },
      { force: false, id: "probe-id", action: "get" },
    ]);
  });

  test("cover the other branches of the schema", () => {
    const anyOf = [
      object({ action: { const: "get" } }),
      object({ action: { enum: ["put", "add"] }, n: integer }),
      object({ q: string }),
    ];
    expect(variantsOf({ anyOf })).toEqual([{ action: "put", n: 1 }, { action: "add", n: 1 }, { q: "probe-q" }]);
  });

  test("bring what their choice requires", () => {
    const schema = object(
      { mode: { enum: ["a", "b"] } },
      when(object({ mode: { const: "b" } }), object({ n: integer })),
    );
    expect(variantsOf(schema)).toEqual([{ mode: "b", n: 1 }]);
  });

  test("take no whole number for another kind of number", () => {
    expect(variantsOf(object({ x: { type: "number", default: 0.5 } }))).toEqual([]);
  });

  test("are each value of a small enum, one of a large one, and at most 24", () => {
    const choice = (length) => ({ enum: [...Array(length).keys()] });
    expect(variantsOf(object({ x: choice(8) }))).toHaveLength(7);
    expect(variantsOf(object({ x: choice(50) }))).toHaveLength(1);
    expect(variantsOf(object({ a: choice(8), b: choice(8), c: choice(8), d: choice(8) }))).toHaveLength(24);
    expect(variantsOf(object({ x: string }))).toEqual([]);
  });
});
