import { expect, test } from "vitest";
import { groupsWithoutSlotRivals } from "../../src/check/exclusive-kinds.ts";

test("two memory plugins never share a gateway, and the others cost no further one", () => {
  const kinds = { plain: undefined, first: ["memory"], engine: ["context-engine"], second: ["memory"], last: [] };
  const items = Object.entries(kinds).map(([id, kind]) => ({ source: { id, manifest: { kind } } }));

  const groups = groupsWithoutSlotRivals(items).map((group) => group.map(({ source }) => source.id));

  expect(groups).toEqual([["plain", "first", "engine", "last"], ["second"]]);
});
