import { Ajv2020 } from "ajv/dist/2020.js";
import formats from "ajv-formats";
import fc from "fast-check";
import { expect, test } from "vitest";
import { makeArguments, makeVariants } from "../../src/arguments/solver/make.ts";
import { contradictionIn } from "../../src/rules/contradiction.ts";
import { seeded } from "./seeded.ts";

const variantsOf = (schema) => Object.values(makeVariants(schema, makeArguments(schema)["args"])).flat();

const ajv = formats.default(new Ajv2020({ strict: false, validateSchema: false, code: { optimize: false } }));

const small = fc.nat(4);
const name = fc.constantFrom("action", "url", "email", "host", "id", "userName", "a b", "größe", "type", "items");
const hint = fc.oneof(fc.constant({}), fc.record({ default: fc.constantFrom("", "given", 3, true, null, [], {}) }));

const plentiful = fc.oneof(
  fc
    .tuple(fc.nat(30), fc.nat(30))
    .map(([min, extra]) => ({ type: "string", minLength: min, maxLength: min + extra + 1 })),
  fc
    .constantFrom(
      "uri",
      "url",
      "email",
      "hostname",
      "ipv4",
      "ipv6",
      "uuid",
      "date",
      "time",
      "date-time",
      "duration",
      "byte",
      "regex",
      "json-pointer",
    )
    .map((format) => ({ type: "string", format })),
  fc
    .tuple(fc.constantFrom("^[a-f]+$", "^\\d+$", "^id_[A-Z]+$", "^v\\d+\\.\\d+$", "z$"), fc.nat(20))
    .map(([pattern, minLength]) => ({ type: "string", pattern, minLength })),
  fc
    .tuple(fc.constantFrom("integer", "number"), fc.integer({ min: -500, max: 500 }), fc.constantFrom(1, 3, 0.5, 2.5))
    .map(([type, low, multipleOf]) => ({ type, exclusiveMinimum: low, maximum: low + 40, multipleOf })),
  fc
    .integer({ min: -500, max: 500 })
    .map((low) => ({ type: "number", minimum: low / 100, exclusiveMaximum: low / 100 + 0.01 })),
);

const { parameters } = fc.letrec((tie) => ({
  schema: fc
    .tuple(
      fc.oneof(
        { maxDepth: 3 },
        fc.oneof(
          plentiful,
          fc.constant({ type: "boolean" }),
          fc.record({ enum: fc.uniqueArray(fc.oneof(fc.string(), small), { minLength: 1 }) }),
        ),
        tie("parameters"),
        fc.record({ type: fc.constant("array"), items: tie("schema"), minItems: small }),
        fc.record({ type: fc.constant("array"), items: plentiful, minItems: small, uniqueItems: fc.constant(true) }),
        fc
          .array(tie("schema"), { minLength: 1, maxLength: 3 })
          .map((prefixItems) => ({ type: "array", prefixItems, items: false, minItems: prefixItems.length })),
        fc.record({ type: fc.constant("object"), additionalProperties: tie("schema"), minProperties: small }),
        fc.record({ anyOf: fc.array(tie("schema"), { minLength: 1, maxLength: 3 }) }),
        plentiful.map((schema) => ({ oneOf: [{ type: "null" }, schema, { type: "boolean" }] })),
        tie("schema").map((schema) => ({ allOf: [schema, { not: { type: "null" } }] })),
        fc.constant({ anyOf: [{ $ref: "#" }, { type: "integer" }] }),
      ),
      hint,
    )
    .map(([schema, extra]) => ({ ...(schema as object), ...extra })),
  parameters: fc
    .tuple(fc.dictionary(name, tie("schema"), { maxKeys: 4, noNullPrototype: true }), small, fc.boolean())
    .map(([properties, count, additionalProperties]) => ({
      type: "object",
      properties,
      required: Object.keys(properties).slice(0, count),
      additionalProperties,
    })),
}));

test("a satisfiable schema gives valid, repeatable arguments and variants", () => {
  fc.assert(
    fc.property(parameters, (schema) => {
      const made = makeArguments(schema);
      expect(made).toEqual({ args: expect.any(Object) });
      expect(makeArguments(structuredClone(schema))).toEqual(made);
      for (const args of [made["args"], ...variantsOf(schema)]) {
        expect(ajv.validate(schema, args), ajv.errorsText()).toBe(true);
      }
    }),
    seeded(60),
  );
});

test("whatever rules a schema combines, any arguments are valid, and no contradiction is claimed beside them", () => {
  const value = fc.constantFrom("", "a", "abc", 0, 1, 2.5, true, null, [], [1], {}, { a: 1 });
  const key = fc.constantFrom("a", "b", "c");
  const keys = fc.uniqueArray(key);
  const type = fc.constantFrom("string", "number", "integer", "boolean", "null", "array", "object");
  const ruleOf = (keywords, operand) => fc.tuple(fc.constantFrom(...keywords.split(" ")), operand);
  const { schema } = fc.letrec((tie) => ({
    schema: fc
      .array(
        fc.oneof(
          { maxDepth: 3 },
          fc.oneof(
            ruleOf("type", fc.oneof(type, fc.uniqueArray(type, { minLength: 1 }))),
            ruleOf("const default", value),
            ruleOf("enum examples", fc.uniqueArray(value, { minLength: 1 })),
            ruleOf("minimum maximum exclusiveMinimum exclusiveMaximum", fc.constantFrom(-3, 0, 0.5, 1, 4)),
            ruleOf("minLength maxLength minItems maxItems minProperties maxProperties", small),
            ruleOf("multipleOf", fc.constantFrom(0.5, 2, 3)),
            ruleOf("pattern", fc.constantFrom("^a", "\\d$", "^[bc]+$")),
            ruleOf("format", fc.constantFrom("email", "date", "uuid")),
            ruleOf("uniqueItems", fc.boolean()),
            ruleOf("required", keys),
            ruleOf("dependentRequired", fc.dictionary(key, keys, { maxKeys: 2, noNullPrototype: true })),
          ),
          ruleOf("not if then else items contains additionalProperties propertyNames", tie("child")),
          ruleOf("allOf anyOf oneOf prefixItems", fc.array(tie("child"), { minLength: 1, maxLength: 2 })),
          ruleOf(
            "properties patternProperties dependentSchemas",
            fc.dictionary(key, tie("child"), { maxKeys: 2, noNullPrototype: true }),
          ),
        ),
        { maxLength: 4 },
      )
      .map((rules) => Object.fromEntries(rules)),
    child: fc.oneof({ weight: 9, arbitrary: tie("schema") }, { weight: 1, arbitrary: fc.boolean() }),
  }));
  fc.assert(
    fc.property(schema, (x) => {
      const whole = { type: "object", properties: { x }, required: ["x"] };
      const { args } = makeArguments(whole);
      fc.pre(args !== undefined);
      expect(ajv.validate(whole, args), `${JSON.stringify(args)}: ${ajv.errorsText()}`).toBe(true);
      expect(contradictionIn(whole)).toBeUndefined();
    }),
    seeded(60),
  );
});

test("any JSON gets an answer", () => {
  const keyword = fc.constantFrom(
    "type",
    "properties",
    "items",
    "required",
    "enum",
    "anyOf",
    "$ref",
    "pattern",
    "minimum",
    "not",
    "default",
  );
  const { junk } = fc.letrec((tie) => ({
    junk: fc.dictionary(keyword, fc.oneof({ maxDepth: 3 }, fc.jsonValue({ maxDepth: 1 }), tie("junk")), { maxKeys: 4 }),
  }));
  fc.assert(
    fc.property(junk, (schema) => {
      expect(Object.keys(makeArguments({ properties: { x: schema }, required: ["x"] })).join()).toMatch(
        /^(args|impossible)$/,
      );
    }),
    seeded(150),
  );
});
