import { afterAll, expect, test, vi } from "vitest";
import { Checker, NO_DESCRIBED_REQUEST } from "../../src/check/checker.ts";
import { checkPlugins } from "../../src/check/request.ts";

// Test files share their modules, and these must neither miss the mocks nor keep them.
vi.hoisted(() => vi.resetModules());
afterAll(() => vi.resetModules());
vi.mock("../../src/engine/resources.ts", () => ({ startResources: async () => ({}) }));
vi.mock("../../src/engine/boot.ts", () => ({
  installAll: async (_release, plugins) => plugins,
  assertFailUntouched() {},
}));

function inTwoSessions(reportOf) {
  vi.spyOn(Checker, "start").mockImplementation(async ({ plugins }) => ({
    stack: { session: {}, stop: async () => {} },
    onBestSettings: async () => {},
    subjects: () => [],
    report: () => ({ plugins, ...reportOf(plugins[0].id) }),
  }));

  return checkPlugins({
    settings: { services: {} },
    host: { kind: {} },
    release: { facts: { defaultForms: ["tool"] } },
    plugins: ["a", "b"].map((id) => ({ id, exclusiveKinds: ["memory"] })),
  });
}

test("a check that needs two sessions reports the caveats of both, each once", async () => {
  const run = await inTwoSessions((id) => ({ caveats: ["Of both.", `Of ${id}.`] }));
  expect(run.caveats).toEqual(["Of both.", "Of a.", "Of b."]);
});

test.each([
  ["a stale build in the second", { b: ["Stale."] }, ["Stale."]],
  ["an API that only one of them asked", { a: [NO_DESCRIBED_REQUEST] }, undefined],
  ["an API that neither asked", { a: [NO_DESCRIBED_REQUEST], b: [NO_DESCRIBED_REQUEST] }, [NO_DESCRIBED_REQUEST]],
])("what fails --strict after two sessions: %s", async (_, said, unchecked) => {
  expect((await inTwoSessions((id) => ({ unchecked: said[id] }))).unchecked).toEqual(unchecked);
});
