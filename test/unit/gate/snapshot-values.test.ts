import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { packed, unpacked } from "../../../src/report/snapshot/like.ts";
import { common, diffOf, patternIn } from "../../../src/report/snapshot/lines.ts";
import { seeded } from "../seeded.ts";

const saved = (value) => JSON.parse(JSON.stringify(value));
const objectOf = (key, value) => fc.array(fc.tuple(key, value), { maxLength: 3 }).map(Object.fromEntries);

/** Few names and values, so that two of them often have much in common. */
function jsonOf(names, leaves) {
  const key = fc.constantFrom(...names);
  const { object } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(...leaves),
      tie("object"),
      fc.array(tie("value"), { maxLength: 2 }),
    ),
    object: objectOf(key, tie("value")),
  }));
  return object;
}

describe("calls that are told as like an earlier one", () => {
  const LONG = "a text that is long enough to be worth leaving out of the next call";
  const data = jsonOf(["a", "b", "like", "constructor", "toString", "__proto__"], [1, null, "x", "<absent>"]);
  const request = fc.record({ to: fc.constantFrom("GET /a", "GET /b"), headers: fc.constant([LONG]), body: data });
  const call = fc.record(
    { arguments: data, requests: fc.array(request, { maxLength: 2 }), result: fc.constant(LONG) },
    { requiredKeys: ["arguments"] },
  );

  test("are read back as they were", () => {
    const calls = fc.dictionary(fc.constantFrom("all", "few", "2", "1", ""), call);
    fc.assert(
      fc.property(calls, (given) => isDeepStrictEqual(unpacked(saved(packed(saved(given)))), saved(given))),
      seeded(1000),
    );
  });

  test("have only what differs", () => {
    const calls = { all: { arguments: { a: 1, b: 2 }, result: LONG }, few: { arguments: { a: 1 }, result: LONG } };
    expect(saved(packed(calls))).toEqual({ ...calls, few: { like: "all", arguments: { b: "<absent>" } } });
  });

  test("cannot be like a later one", () => {
    expect(() => unpacked({ a: { like: "b" }, b: {} })).toThrow('the call "a" is like one that is not before it');
  });
});

describe("a diff", () => {
  const data = jsonOf(["a", "b", "a.b", "1", ""], [1, "1", null, "null", true, "", "a: b"]);

  test("is empty exactly when the values are equal", () => {
    fc.assert(
      fc.property(data, data, (one, other) => {
        expect(diffOf(one, saved(one))).toEqual([]);
        expect(diffOf(one, other).length === 0).toBe(isDeepStrictEqual(one, other));
      }),
      seeded(1000),
    );
  });

  test("shows each changed value, before and after, and no other", () => {
    const fields = fc.dictionary(fc.stringMatching(/^[a-z]{1,3}$/), fc.tuple(fc.nat(2), fc.nat(2)), { minKeys: 1 });
    fc.assert(
      fc.property(fields, (pairs) => {
        const entries = Object.entries(pairs);
        const side = (at) => ({ list: [Object.fromEntries(entries.map(([name, pair]) => [name, pair[at]]))] });
        expect(diffOf(side(0), side(1))).toEqual(
          entries.flatMap(([name, [was, is]]) =>
            was === is ? [] : [`- list.1.${name}: ${was}`, `+ list.1.${name}: ${is}`],
          ),
        );
      }),
      seeded(100),
    );
  });

  test.each([
    ["a dotted name and a nested field", { "a.b": 1 }, { a: { b: 1 } }],
    ["a list and an object with numbers for names", { a: ["x"] }, { a: { 1: "x" } }],
    ["two orders of a list", { tags: ["a", "b"] }, { tags: ["b", "a"] }],
    ["a field that varies and none", { at: "<varies>" }, {}],
    ["a field that varies and one with a longer name", { at: "<varies>" }, { atom: 1 }],
    ["texts that differ beside what varies", { to: "GET /a/<varies>/b" }, { to: "GET /a/7/c" }],
  ])("tells apart %s", (_, one, other) => {
    expect(diffOf(one, other)).not.toEqual([]);
  });

  test.each([
    ["two orders of headers", { headers: ["a", "b"] }, { headers: ["b", "a"] }],
    ["anything where it varies", { at: "<varies>" }, { at: { day: [1] } }],
    ["a supplied value and a made-up one", { to: "GET [redacted: env.URL]/a" }, { to: "GET https://b.invalid/a" }],
  ])("is blind to %s", (_, one, other) => {
    expect([diffOf(one, other), diffOf(other, one)]).toEqual([[], []]);
  });

  test("shows a supplied value that is sent in an argument's place", () => {
    const [was, is] = [{ q: "probe-query" }, { q: "[redacted: env.KEY]" }];
    expect(diffOf(was, is, ["probe-query"])).toEqual(['- q: "probe-query"', '+ q: "[redacted: env.KEY]"']);
    expect(diffOf({ to: "https://b.invalid/probe-id" }, { to: "[redacted]/probe-id" }, ["probe-id"])).toEqual([]);
  });
});

describe("what two runs have in common", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "b", "7", " ", "/", "=", ",", '"', "\n", "("), maxLength: 8 });

  test("differs from neither", () => {
    const data = fc.oneof(jsonOf(["a", "b", "headers"], [1, 2, null, "a b", "a c"]), text);
    fc.assert(
      fc.property(data, data, (one, other) => {
        const both = { is: common(one, other) };
        expect([diffOf(both, { is: one }), diffOf(both, { is: other })]).toEqual([[], []]);
      }),
      seeded(1000),
    );
  });

  test("gives a pattern that both texts match", () => {
    fc.assert(
      fc.property(text, text, (one, other) => {
        fc.pre(one !== other);
        const pattern = new RegExp(patternIn(common(one, other)) ?? "^\\b\\B", "s");
        return pattern.test(one) && pattern.test(other);
      }),
      seeded(1000),
    );
  });

  test("keeps the words around a time, and none of the time", () => {
    const at = (time) => ({ to: `GET /log?since=${time}&limit=5`, limit: 5 });
    expect(common(at("2026-01-01T10:00:00Z"), at("2026-02-03T10:00:00Z"))).toEqual(at("<varies>"));
  });
});
