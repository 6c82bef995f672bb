import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { takeBaseline } from "../../src/cli/baseline.ts";
import { applyBaseline } from "../../src/report/baseline.ts";
import { buildReport } from "../../src/report/build.ts";
import { readReport } from "../../src/report/read.ts";
import { UsageError } from "../../src/system/errors.ts";
import { writeJson } from "../../src/system/files.ts";
import { found, plugin, reference, reportOn, tool } from "./reports/samples.ts";
import { scratchFolder } from "./scratch.ts";

const reportWith = (verdict) => reportOn(plugin("weather", [tool("forecast", verdict)]));

/** A report folder after a good run, and a check in it whose baseline is the report in `baselineFolder`. */
function afterGoodRun(baselineFolder) {
  const root = scratchFolder({ "out/report.json": reportWith("dispatched") });
  symlinkSync("out", join(root, "link"));
  const store = (report) => writeJson(join(root, "out/report.json"), report);
  const check = (verdict) => {
    const baseline = takeBaseline(join(root, baselineFolder, "report.json"), join(root, "out"));
    const report = applyBaseline(reportWith(verdict), baseline);
    store(report);
    return report.ok;
  };
  return { check, store };
}

test.each(["out", "link"])("a regression against %s/report.json, which it replaces, still fails again", (folder) => {
  expect(["refused", "refused", "dispatched"].map(afterGoodRun(folder).check)).toEqual([false, false, true]);
});

test.each([
  ["filtered", buildReport(reportWith("unprobed").runs, { complete: false })],
  ["failed", { ...reportWith("refused"), ok: false }],
])("a %s run in between does not become the baseline", (_, report) => {
  const { check, store } = afterGoodRun("out");
  expect(check("dispatched")).toBe(true);
  store(report);
  expect(check("refused")).toBe(false);
});

/** Written by a real run of `drift`, before reports named their command. */
const earlyDrift = readReport(fileURLToPath(new URL("reports/early-drift.json", import.meta.url)));
const [idle] = earlyDrift.runs[0].plugins[0].tools;
const uncalled = (tools, findings) => reportOn(plugin("p", tools, findings));
const awaiting = { ...idle, note: "It is offered only with settings that were not given." };
const taking = (report) => {
  const root = scratchFolder({ "known.json": report });
  return () => takeBaseline(join(root, "known.json"), join(root, "out"));
};

test.each([
  ["that says so", { ...reportWith("broken"), command: "drift" }],
  ["from before reports said so", earlyDrift],
  ["with a finding", uncalled([idle, tool("b", "broken", { calls: [] })], [found("undeclared-tool", "b")])],
  ["of tools that await settings", uncalled([awaiting], [])],
])("a report of drift %s is refused", (_, report) => {
  expect(taking(report)).toThrow(UsageError);
  expect(taking(report)).toThrow(/known\.json is one of drift, which calls no tool/);
});

test.each([
  ["a suite", reference],
  ["a check that could call nothing", uncalled([awaiting], [found("nothing-proven")])],
  ["a check of a broken plugin", uncalled([tool("b", "broken", { calls: [] })], [found("load-failed")])],
  ["a check that says so", { ...earlyDrift, command: "check" }],
])("the report of %s is taken", (_, report) => expect(taking(report)()).toEqual(report));
