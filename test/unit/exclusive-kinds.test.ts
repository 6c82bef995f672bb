import { expect, test } from "vitest";
import { groupsThatFitOneSession } from "../../src/check/exclusive-kinds.ts";

test("two memory plugins never share a gateway, and the others cost no further one", () => {
  const kinds = { plain: [], first: ["memory"], engine: ["context-engine"], second: ["memory"], last: [] };
  const items = Object.entries(kinds).map(([id, exclusiveKinds]) => ({ id, exclusiveKinds }));

  const groups = groupsThatFitOneSession(items).map((group) => group.map(({ id }) => id));

  expect(groups).toEqual([["plain", "first", "engine", "last"], ["second"]]);
});
