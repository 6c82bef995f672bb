import fc from "fast-check";
import JSON5 from "json5";
import { expect, test } from "vitest";
import { withTools } from "../../src/hosts/openclaw/plugins/manifest-edit.ts";
import { seeded } from "./seeded.ts";

const around = (list) => `{"contracts": {"tools": ${list}}}`;

test.each([
  ["one line", '["a"]', '["a", "x", "y"]'],
  ["nothing", "[]", '["x", "y"]'],
  ["a trailing comma", '["a",]', '["a", "x", "y",]'],
  ["a block comment", '["a" /* ] */]', '["a", "x", "y" /* ] */]'],
  ["lines", '[\n  "a"\n]', '[\n  "a",\n  "x",\n  "y"\n]'],
  ["tabs, CRLF and a trailing comma", '[\r\n\t"a",\r\n]', '[\r\n\t"a",\r\n\t"x",\r\n\t"y",\r\n]'],
  ["a line comment", '[\n  "a" // why\n]', '[\n  "a", // why\n  "x",\n  "y"\n]'],
])("a list with %s keeps its form", (_, before, after) => {
  expect(withTools(around(before), ["x", "y"])).toBe(around(after));
});

test.each([
  ["no tools", '{"contracts": {"hooks": []}}', '{"contracts": {"hooks": [], "tools": ["x"]}}'],
  ["no contracts", '{\n  "id": "a"\n}\n', '{\n  "id": "a",\n  "contracts": { "tools": ["x"] }\n}\n'],
  ["a BOM and JSON5 keys", "\uFEFF{contracts: {'tools': ['a']}}", "\uFEFF{contracts: {'tools': ['a', \"x\"]}}"],
])("a manifest with %s keeps its form", (_, before, after) => {
  expect(withTools(before, ["x"])).toBe(after);
});

test("no names change nothing", () => {
  const text = around('[\n  "a",\n]');
  expect(withTools(text, [])).toBe(text);
});

test("in any layout, the names are added and no character is lost", () => {
  const gap = fc.constantFrom("", " ", "\t", "\n  ", "\r\n\t", " // a, ] 🌦\n", " //\r\n ", "/* ,\n} */");
  const shape = fc.constantFrom(
    "{ }",
    "{ id : 'a' , }",
    "{ contracts : { } }",
    "{ contracts : { hooks : [ ] } , id : 'a' }",
    "{ contracts : { tools : [ ] } }",
    "{ contracts : { tools : [ 'a' , 'b' ] } }",
    "{ \"contracts\" : { 'tools' : [ 'a' , ] , } , }",
  );
  const gaps = fc.array(gap, { minLength: 20, maxLength: 20 });
  const names = fc.array(fc.string(), { minLength: 1, maxLength: 3 });
  const keepsAll = (layout, between, added, start) => {
    const before =
      start +
      layout
        .split(" ")
        .map((token, index) => token + between[index])
        .join("");
    const after = withTools(before, added);
    const old = JSON5.parse(before);

    expect(JSON5.parse(after)).toEqual({
      ...old,
      contracts: { ...old.contracts, tools: [...(old.contracts?.tools ?? []), ...added] },
    });
    expect(after.split("").reduce((kept, unit) => kept + Number(unit === before[kept]), 0)).toBe(before.length);
  };
  fc.assert(fc.property(shape, gaps, names, fc.constantFrom("", "\uFEFF"), keepsAll), seeded(300));
});
