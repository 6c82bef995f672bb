import { afterAll, expect, test, vi } from "vitest";
import { Checker } from "../../src/check/checker.ts";
import { checkPlugins } from "../../src/check/request.ts";

// Test files share their modules, and these must neither miss the mocks nor keep them.
vi.hoisted(() => vi.resetModules());
afterAll(() => vi.resetModules());
vi.mock("../../src/engine/resources.ts", () => ({ startResources: async () => ({}) }));
vi.mock("../../src/engine/boot.ts", () => ({
  installAll: async (_release, plugins) => plugins,
  assertFailUntouched() {},
}));

test("a check that needs two sessions reports the caveats of both, each once", async () => {
  vi.spyOn(Checker, "start").mockImplementation(async ({ plugins }) => ({
    stack: { session: {}, stop: async () => {} },
    onBestSettings: async () => {},
    subjects: () => [],
    report: () => ({ plugins, caveats: ["Of both.", `Of ${plugins[0].id}.`] }),
  }));

  const run = await checkPlugins({
    settings: { services: {} },
    host: { kind: {} },
    release: { facts: { defaultForms: ["tool"] } },
    plugins: ["a", "b"].map((id) => ({ id, exclusiveKinds: ["memory"] })),
  });

  expect(run.caveats).toEqual(["Of both.", "Of a.", "Of b."]);
});
