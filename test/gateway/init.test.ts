import { expect, test } from "vitest";
import { linkKit, newProject } from "./project.ts";
import { addSettings, failuresIn, sharedRun } from "./shared-run.ts";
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

// The project has settings already, so its user pastes in what init prints.
suite.prepare(() => {
  const printedAfter = (words) => init.run.stdout.split(`${words} your settings:\n`)[1]?.split("\n\n")[0] ?? "";
  expect(init.run.exitCode, init.run.all).toBe(0);
  const [needed, skips] = ["need these in", "add to tools in"].map(printedAfter);
  addSettings(project, "printed", `export default {\n${needed}\ntools: {\n${skips}\n},\n};`);
});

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
