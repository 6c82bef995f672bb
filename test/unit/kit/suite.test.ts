import { expect, onTestFinished, test, vi } from "vitest";
import { withDispatchProbe } from "../../../src/playwright/config.ts";
import { expect as probeExpect } from "../../../src/playwright/matchers.ts";
import { takeRejectedCall } from "../../../src/playwright/rejections.ts";
import { isFiltered, selectionOf } from "../../../src/playwright/selection.ts";

const argv = (line) => ["node", "playwright", ...line.split(" ").map((word) => word.replace("''", ""))];

test.each([
  "test",
  "test --workers 4 --repeat-each=3",
  "test -j4 -x",
  "test -xj 2",
  "test --project odoo email",
  "test --shard 1/2 --reporter list",
  "test -c test",
  "test --last-failed-file last.json",
  "test --shuffle 7",
  "test -- own-argument",
  "test ''",
  "test --grep ''",
  "test --grep=",
])("`playwright %s` must answer for coverage", (line) => {
  expect(isFiltered(argv(line))).toBe(false);
});

test.each([
  "test files.spec.ts",
  "test files.spec.ts:12 --workers 4",
  "test --workers 4 files",
  "test -j4 files",
  "test -x files",
  "test --quiet files",
  "test --project=odoo reading",
  "test -g create",
  "test -xgcreate",
  "test --project odoo --grep=create",
  "test --grep '' files",
  "test --grep-invert slow",
  "test --last-failed",
  "test --only-changed",
  "test --ui",
  "test-server",
])("`playwright %s` is a partial run", (line) => {
  expect(isFiltered(argv(line))).toBe(true);
});

test("a run is whole when it has every suite, whatever other projects there are", () => {
  const [odoo, web] = ["odoo", "web"].map((name) => ({
    name,
    metadata: { dispatchProbe: {} },
    use: {},
    dependencies: [],
  }));
  const projects = [odoo, web, { name: "coverage", metadata: {}, use: {} }];
  const isWhole = (filteredProjects) => selectionOf({ projects, filteredProjects, argv: argv("test") }).whole;
  expect([isWhole([odoo, web]), isWhole([odoo])]).toEqual([true, false]);
});

test("a run is whole without a project that Playwright runs only on request", () => {
  const config = withDispatchProbe({ projects: [{ name: "odoo" }, { name: "chat", default: false }] });
  // All that Playwright hands on to a global setup.
  const projects = config.projects.map(({ name, metadata = {}, use = {}, dependencies = [] }) => ({
    name,
    metadata,
    use,
    dependencies,
  }));

  const { whole, all } = selectionOf({ projects, filteredProjects: [projects[0]], argv: argv("test") });

  expect([whole, all.map(({ name }) => name)]).toEqual([true, ["odoo"]]);
});

test("a project needs those that it depends on, and a set-up project is not repeated in each form", () => {
  vi.stubEnv("DISPATCH_PROBE_FORMS", "openai/direct,ollama/direct");
  onTestFinished(() => void vi.unstubAllEnvs());
  const given = [
    { name: "setup" },
    { name: "base", plugins: ["base"], dependencies: ["setup"] },
    { name: "crm", plugins: ["crm"], dependencies: ["base"] },
  ];
  const projects = withDispatchProbe({ projects: given }).projects.map((each) => ({
    metadata: {},
    use: {},
    dependencies: [],
    ...each,
  }));
  const { all, chosen, needed } = selectionOf({ projects, filteredProjects: [projects[2]], argv: argv("test") });

  expect([all, chosen, needed].map((list) => list.map(({ name }) => name).join())).toEqual([
    "setup,base,crm,base ollama/direct,crm ollama/direct",
    "crm",
    "crm,base,setup",
  ]);
});

test("a matcher's rejection names its call only if the test failed on it", () => {
  const refused = { callId: "c1", tool: "crm_find", verdict: "refused", explanation: "No key" };
  const failureOf = (assert) => {
    try {
      return assert(probeExpect(refused));
    } catch (error) {
      return error.message;
    }
  };

  expect(takeRejectedCall(failureOf((call) => call.toHaveDispatched()))).toBe("c1");
  expect(takeRejectedCall(failureOf((call) => call.not.toHaveDispatched()))).toBeUndefined();
  failureOf((call) => call.toHaveDispatched());
  expect(takeRejectedCall("Another assertion failed")).toBeUndefined();
});
