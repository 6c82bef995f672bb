import { expect, test } from "vitest";
import { applyBaseline } from "../../src/report/baseline.ts";
import { buildReport } from "../../src/report/build.ts";
import { renderTerminal, summaryLine } from "../../src/report/terminal.ts";
import {
  brokenPlugin,
  FORM,
  found,
  OTHER_FORM,
  plugin,
  reportOn,
  run,
  tool,
  upgradeReport,
} from "./reports/samples.ts";

const being = (verdict) => (verdict === "broken" ? brokenPlugin("p", "a") : plugin("p", [tool("a", verdict)]));
const regressions = (before, after, options) =>
  applyBaseline(reportOn(...after), reportOn(...before), options).baseline.runs[0].regressions;

test("known faults pass, and stay visible", () => {
  const report = applyBaseline(upgradeReport(), upgradeReport(), { strict: true });
  expect(report.ok).toBe(true);
  expect(renderTerminal(report)).toContain(
    "undeclared-tool (on 2026.5.3; known from the baseline; a warning on 2026.4.9)",
  );
  expect(renderTerminal(report)).toContain("Nothing got worse than in the baseline");
  expect(summaryLine(report)).toContain("(no worse than the baseline)");
});

const order = ["dispatched", "refused", "unprobed", "broken"];
test.each(order.flatMap((was) => order.map((now) => [was, now])))("from %s to %s", (was, now) => {
  const worse = order.indexOf(now) > order.indexOf(was);
  const report = applyBaseline(reportOn(being(now)), reportOn(being(was)), { strict: false });
  expect(report.ok).toBe(!worse);
  expect(report.baseline.runs[0].regressions).toHaveLength(worse ? 1 : 0);
});

test("another error on a tool that was broken already is new, but other words are not", () => {
  expect(regressions([being("broken")], [brokenPlugin("p", "a", "tool-hung")])).toMatchObject([{ code: "tool-hung" }]);
  expect(regressions([being("broken")], [brokenPlugin("p", "a", "tool-crashed", { message: "other" })])).toEqual([]);
});

test("a known warning does not excuse the same finding as an error", () => {
  const having = (severity) => plugin("p", [], [{ ...found("bad-schema"), severity }]);
  expect(regressions([having("warning")], [having("error")])).toMatchObject([{ code: "bad-schema" }]);
  expect(regressions([having("error")], [having("warning")], { strict: true })).toEqual([]);
});

test("a run is compared with the same release, else with the last", () => {
  const [old, next] = upgradeReport().runs;
  const warningsBecameErrors = applyBaseline(buildReport([next]), buildReport([old]));
  expect(warningsBecameErrors.baseline.runs[0].regressions).toHaveLength(19);
  expect(applyBaseline(buildReport([next]), buildReport([next, old])).ok).toBe(true);
  const newer = { ...next, host: { name: "openclaw", version: "2027.1.1" } };
  expect(applyBaseline(buildReport([newer]), upgradeReport())).toMatchObject({
    ok: true,
    baseline: { runs: [{ against: "2026.5.3" }] },
  });
});

test("an error that spreads is new only in a form that the baseline ran clean", () => {
  const failing = (occurs, forms) =>
    buildReport([run([brokenPlugin("p", "a", "bad-result", { forms: occurs })], "1", { forms })]);
  const both = [FORM, OTHER_FORM];
  expect(applyBaseline(failing(both, both), failing([FORM], both)).ok).toBe(false);
  expect(applyBaseline(failing(both, both), failing([FORM], [FORM])).ok).toBe(true);
});

test("a release on which the kit could not run blames no plugin", () => {
  const failed = { ...reportOn(), problems: ["No start."] };
  failed.runs[0].checked = false;

  const report = applyBaseline(failed, reportOn(being("dispatched")));

  expect(report).toMatchObject({ ok: false, baseline: { runs: [{ regressions: [] }] } });
});

test("a tool or a plugin that vanished fails", () => {
  expect(regressions([being("dispatched")], [plugin("p", [])])).toMatchObject([
    { tool: "a", message: "was dispatched, and has vanished" },
  ]);
  expect(renderTerminal(applyBaseline(reportOn(), reportOn(being("broken"))))).toContain(
    "p: has vanished, with 1 tool",
  );
});

test("removing a name that no code registered is a fix", () => {
  expect(regressions([brokenPlugin("p", "a", "unregistered-tool")], [plugin("p", [])])).toEqual([]);
});

test("a new refused tool fails only under strict, and a known one never", () => {
  expect(regressions([], [being("refused")])).toEqual([]);
  expect(regressions([], [being("refused")], { strict: true })).toHaveLength(1);
  expect(regressions([being("refused")], [being("refused")], { strict: true })).toEqual([]);
});

test("a new warning passes", () => {
  expect(regressions([being("dispatched")], [plugin("p", [tool("a")], [found("parameter-unread", "a")])])).toEqual([]);
});

test("the kit's problems always fail", () => {
  const report = buildReport([], { problems: ["The database went away."] });
  expect(applyBaseline(report, report).ok).toBe(false);
});

test("a baseline with no run excuses nothing, whatever an earlier one did", () => {
  const excused = applyBaseline(upgradeReport(), upgradeReport());
  expect(applyBaseline(excused, buildReport([])).ok).toBe(false);
});

test("under --strict, only what is newly left unchecked is a regression", () => {
  const fresh = reportOn(being("dispatched"));
  const stale = buildReport([{ ...fresh.runs[0], unchecked: ["The build is stale."] }]);
  const passes = (report, baseline, strict) => applyBaseline(report, baseline, { strict }).ok;
  expect([passes(stale, fresh, true), passes(stale, stale, true), passes(stale, fresh, false)]).toEqual([
    false,
    true,
    true,
  ]);
});
