import { expect, test } from "vitest";
import { linkKit, newProject } from "./project.ts";
import { failuresIn, sharedRun } from "./shared-run.ts";
import { describeHandlerProbes } from "./subjects/handler-probes.ts";
import { describeSecretsInSuite } from "./subjects/secrets.ts";
import { describeToolProbes } from "./subjects/tool-probes.ts";

const OWN_COVERAGE =
  'import { checkCoverage, test } from "dispatch-probe/playwright";\n\ntest("my own title", checkCoverage);\n';

const project = linkKit(newProject({ "package.json": '{ "type": "module" }', "e2e/coverage.probe.ts": OWN_COVERAGE }));
const init = sharedRun(project, () => project.cli(["init", "--no-install"]));
const suite = sharedRun(project, ({ args, env }) =>
  project.playwright(args, { ...env, PLAYWRIGHT_JSON_OUTPUT_FILE: "results.json" }),
);

suite.prepare(() => expect(init.run.exitCode, init.run.all).toBe(0));

test("init overwrites nothing", () => {
  expect(project.read("e2e/coverage.probe.ts")).toBe(OWN_COVERAGE);
});

test("a suite with broken tools exits 1, and its coverage spec fails", () => {
  expect(suite.run.exitCode, suite.run.all).toBe(1);
  expect(failuresIn(project, "coverage")).toEqual(["my own title"]);
});

describeToolProbes(init, suite);
describeHandlerProbes(init, suite);
describeSecretsInSuite(init, suite);
