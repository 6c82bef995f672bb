import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { takeBaseline } from "../../src/cli/baseline.ts";
import { applyBaseline } from "../../src/report/baseline.ts";
import { buildReport } from "../../src/report/build.ts";
import { writeJson } from "../../src/system/files.ts";
import { plugin, reportOn, tool } from "./reports/samples.ts";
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

test("a filtered run in between does not become the baseline", () => {
  const { check, store } = afterGoodRun("out");
  expect(check("dispatched")).toBe(true);
  store(buildReport(reportWith("unprobed").runs, { complete: false }));
  expect(check("refused")).toBe(false);
});
