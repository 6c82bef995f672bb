import { describe, expect, test } from "vitest";
import { recognise } from "../../src/hosts/agents/names.ts";
import { cutsBetween } from "../../src/rules/schema-cuts.ts";

const string = { type: "string" };
const object = (properties, rest = {}) => ({ type: "object", properties, ...rest });

describe("what an agent cuts from a schema", () => {
  const point = object({ x: { type: "number", minimum: 0 } });
  const tree = object({ kids: { type: "array", items: { $ref: "#" } } });
  const either = [object({ id: string }), object({ mail: string })];

  test.each([
    [
      "a reference that is written out",
      object({ at: { $ref: "#/$defs/p" } }, { $defs: { p: point } }),
      object({ at: point }),
    ],
    ["a union that is merged", { anyOf: either }, object({ id: string, mail: string })],
    ["a const that becomes an enum", object({ a: { const: 1 } }), object({ a: { enum: [1] } })],
    ["a parameter that is added", object({}), object({ wait: string })],
    ["a schema that refers to itself", tree, structuredClone(tree)],
    ["a map that stays open", object({}, { additionalProperties: string }), object({})],
    ["a limit that the description has", object({ a: { maximum: 14 } }), object({ a: { description: "Up to 14" } })],
    [
      "what libraries write for any integer",
      object({ a: { maximum: 2 ** 53 - 1, format: "int64" } }),
      object({ a: {} }),
    ],
  ])("%s is no loss", (_title, listed, offered) => {
    expect(cutsBetween(listed, offered)).toEqual([]);
  });

  test.each([
    [object({ a: string, b: string }), object({ a: string }), [{ path: "b" }]],
    [{ anyOf: either }, { anyOf: either, additionalProperties: false }, [{ path: "id" }, { path: "mail" }]],
    [{ additionalProperties: string }, { additionalProperties: false }, [{ path: "*" }]],
    [
      object({ all: { items: point } }),
      object({ all: { items: object({ x: {} }) } }),
      [{ path: "all[].x", keyword: "minimum" }],
    ],
  ])("%j loses something as %j", (listed, offered, cuts) => {
    expect(cutsBetween(listed, offered)).toEqual(cuts);
  });
});

describe("finding listed tools among the offered ones", () => {
  const found = (listed, offered) => {
    const tools = listed.map(([server, ownName, description = ""]) => ({
      name: `${server} ${ownName}`,
      server,
      ownName,
      description,
    }));
    const native = offered.map(([name, description]) => ({ name, description, schema: {} }));
    return Object.fromEntries(
      [...recognise(tools, native, (server) => `${server}_`)].map(([own, { name }]) => [own, name]),
    );
  };

  test("of two names that become one, the description tells which is left", () => {
    const listed = [
      ["s", "a_b", "Gets a_b"],
      ["s", "a.b", "Gets a.b"],
    ];
    expect(found(listed, [["s_a_b", "Gets a.b"]])).toEqual({ "s a.b": "s_a_b" });
  });

  test("a lost tool with no description is not taken for one of the agent's own", () => {
    expect(found([["a", "find"]], [["apply_patch", "Edits files"]])).toEqual({});
  });

  test("a hashed name is found by its description", () => {
    expect(
      found(
        [
          ["s", "long", "One"],
          ["s", "longer", "Two"],
        ],
        [
          ["s_lo_9f", "Two"],
          ["s_lo_3c", "One"],
        ],
      ),
    ).toEqual({
      "s long": "s_lo_3c",
      "s longer": "s_lo_9f",
    });
  });

  test("a lost tool is not taken for a neighbour's, or for the agent's own", () => {
    const listed = [
      ["web", "get"],
      ["web2", "get"],
    ];
    expect(found(listed, [["webfetch", "Fetches"], ["web2_get"]])).toEqual({ "web2 get": "web2_get" });
  });
});
