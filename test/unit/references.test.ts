import fc from "fast-check";
import { expect, test } from "vitest";
import { targetOf } from "../../src/system/references.ts";
import { seeded } from "./seeded.ts";

test("a pointer finds a definition of any name", () => {
  const name = fc.string({ unit: fc.constantFrom("a", "0", "1", " ", "~", "/", "%", "#", "é", "<") });
  fc.assert(
    fc.property(name, (key) => {
      const root = {
        $ref: `#/$defs/${encodeURIComponent(key.replaceAll("~", "~0").replaceAll("/", "~1"))}`,
        $defs: { [key]: { type: "string" } },
      };
      expect(targetOf(root, root)).toBe(root.$defs[key]);
    }),
    seeded(200),
  );
});

test.each(["#/$defs/gone", "#/type/deeper", "#gone", "Gone", "https://probe.invalid/s.json"])(
  "%s finds nothing",
  ($ref) => {
    expect(targetOf({ $ref }, { type: "object", $defs: {} })).toBeUndefined();
  },
);
