import { expect, test } from "vitest";
import { call, judged, schemaOf, subject, summary, TEXT } from "./evidence.ts";

const verdict = (schema, calls) => summary(judged(subject({ tool: { schema } }), calls));
const closed = (properties, required) => ({ ...schemaOf(properties, required), additionalProperties: false });

test.each([
  false,
  { not: {} },
  { enum: [] },
  { type: "integer", minimum: 5, maximum: 1 },
  { type: "number", exclusiveMinimum: 1, maximum: 1 },
  { type: "string", minLength: 5, maxLength: 1 },
  { type: "array", items: TEXT, minItems: 2, maxItems: 1 },
  { type: "array", items: false, minItems: 1 },
  { type: "string", const: 1 },
  { const: "a", enum: ["b"] },
  { allOf: [TEXT, { type: "number" }] },
  { allOf: [{ const: "a" }, { const: "b" }] },
  { allOf: [{ type: "number", minimum: 5 }, { maximum: 1 }] },
  { type: "string", anyOf: [{ type: "null" }, { enum: [] }] },
  closed({ name: TEXT }, ["nmae"]),
  schemaOf({ inner: false }),
  { $ref: "#/$defs/never" },
])("%j is bad-schema where it is required, and only there", (city) => {
  const $defs = { never: { enum: [] } };
  expect(verdict({ ...schemaOf({ city }), $defs })).toBe("broken bad-schema");
  expect(verdict({ ...schemaOf({ city }, []), $defs })).toBe("unprobed nothing-proven");
});

test.each([
  { minimum: 5, maximum: 1 },
  { type: ["string", "null"], minLength: 5, maxLength: 1 },
  { type: "string", nullable: true, enum: [null] },
  { type: "number", minimum: 1, maximum: 1, exclusiveMinimum: false },
  { allOf: [{ type: "number" }, { type: "integer" }], const: 1 },
  { type: "array", items: false },
  { type: "string", pattern: "^a$b" },
  { anyOf: [false, TEXT] },
  { ...closed({}, ["x-id"]), patternProperties: { "^x-": TEXT } },
  schemaOf({}, ["unlisted"]),
  { $ref: "#/$defs/tree" },
  { ...TEXT, allOf: Array.from({ length: 11 }, () => ({ anyOf: [{ type: "null" }, TEXT] })) },
  { $ref: "#/$defs/missing" },
])("%j is no proof", (city) => {
  const node = { $ref: "#/$defs/tree" };
  const $defs = { tree: { anyOf: [schemaOf({ left: node, right: node }), { type: "null" }] } };
  expect(verdict({ ...schemaOf({ city }), $defs })).toBe("unprobed nothing-proven");
});

test("the message names the place", () => {
  const [{ message }] = judged(subject({ tool: { schema: closed({ city: TEXT }, ["town"]) } })).findings;
  expect(message).toContain('parameters requires "town", which "additionalProperties": false forbids');
});

test.each([
  ["a tuple", { type: "array", items: [TEXT, TEXT] }, { type: "array", items: TEXT }],
  ["a contradiction", { enum: [] }, TEXT],
])("%s is an error, or a warning where the host repairs it", (_, city, repaired) => {
  const offering = (offered) => [call({ model: { ...call().model, offeredSchema: schemaOf({ city: offered }) } })];
  expect(verdict(schemaOf({ city }), offering(city))).toBe("broken bad-schema");
  expect(verdict(schemaOf({ city }), offering(repaired))).toBe("dispatched (bad-schema)");
});
