import { expect, test } from "vitest";
import { copyOfRepository } from "./project.ts";
import { addSettings, sharedRun } from "./shared-run.ts";
import { describeConfinedSuite } from "./subjects/confined-suite.ts";
import { describeMcpProbes } from "./subjects/mcp-probes.ts";
import { describeModelProbes } from "./subjects/model-probes.ts";
import { describeSabotage } from "./subjects/sabotage.ts";

const project = copyOfRepository();
addSettings(project, "reference", project.read("dispatch-probe.config.ts"));
project.edit("playwright.config.ts", (text) =>
  text.replace(/\["html".*?\]/, '["json", { outputFile: "results.json" }]'),
);
const suite = sharedRun(project, ({ env }) => project.playwright([], env));

test("a suite with faults exits 1 with a complete report, counts the tools, and leaves nothing behind", async () => {
  const { run, report } = suite;
  expect(run.exitCode, run.all).toBe(1);
  expect(report).toMatchObject({ schemaVersion: 1, ok: false, complete: true });
  expect(report.problems).toBeUndefined();
  // The sabotaged plugins have 1 of 8, the server 2 of 3, and those that are confined 11 of 27.
  expect(run.stdout.split("\n").at(-1)).toMatch(/^14 of 38 tools dispatched/);
  expect(await project.leftovers()).toEqual([]);
});

describeSabotage(suite);
describeMcpProbes(suite);
describeModelProbes(suite);
describeConfinedSuite(suite);
