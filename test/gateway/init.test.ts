import { expect, test } from "vitest";
import { linkKit, newProject } from "./project.ts";
import { failuresIn, sharedRun } from "./shared-run.ts";
import { describeHandlerProbes } from "./subjects/handler-probes.ts";
import { describeSecretsInSuite } from "./subjects/secrets.ts";
import { describeToolProbes } from "./subjects/tool-probes.ts";

const OWN_COVERAGE =
  'import { checkCoverage, test } from "dispatch-probe/playwright";\n\ntest("my own title", checkCoverage);\n';

// With none, init would check each plugin once more to write one. package.test.ts has it do that.
const OWN_SNAPSHOT = '{ "snapshotVersion": 1, "plugins": {} }';

const project = linkKit(
  newProject({
    "package.json": '{ "type": "module" }',
    "e2e/coverage.probe.ts": OWN_COVERAGE,
    "dispatch-probe.snapshot.json": OWN_SNAPSHOT,
  }),
);
const init = sharedRun(project, () => project.cli(["init", "--no-install"]));
const suite = sharedRun(project, ({ args, env }) =>
  project.playwright(args, { ...env, PLAYWRIGHT_JSON_OUTPUT_FILE: "results.json" }),
);

suite.prepare(() => expect(init.run.exitCode, init.run.all).toBe(0));

test("init overwrites nothing", () => {
  expect(project.read("e2e/coverage.probe.ts")).toBe(OWN_COVERAGE);
  expect(project.read("dispatch-probe.snapshot.json")).toBe(OWN_SNAPSHOT);
});

test("a suite with broken tools exits 1, and its coverage spec fails", () => {
  expect(suite.run.exitCode, suite.run.all).toBe(1);
  expect(failuresIn(project, "coverage")).toEqual(["my own title"]);
});

describeToolProbes(init, suite);
describeHandlerProbes(init, suite);
describeSecretsInSuite(init, suite);
