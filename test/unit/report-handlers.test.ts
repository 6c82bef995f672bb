import { expect, test } from "vitest";
import { applyBaseline } from "../../src/report/baseline.ts";
import { buildReport } from "../../src/report/build.ts";
import { renderHtml } from "../../src/report/html/page.ts";
import { renderJunit } from "../../src/report/junit.ts";
import { renderMarkdown } from "../../src/report/markdown.ts";
import { mergeReports } from "../../src/report/merge.ts";
import { renderSarif } from "../../src/report/sarif.ts";
import { renderTerminal, summaryLine } from "../../src/report/terminal.ts";
import { found, plugin, reportOn, run, tool } from "./reports/samples.ts";

const [first, second] = ["first", "second"].map((name) => ({ kind: "command", name }));
const weather = (verdicts, findings = [], rest = {}) => ({
  ...plugin("weather", [tool("forecast")], findings),
  handlers: verdicts.map((verdict, index) => ({ ...[first, second][index], verdict, ...rest })),
});
const failed = (handler, code = "handler-failed") => found(code, undefined, { handler });
const regressions = (report, baseline, options) =>
  applyBaseline(report, baseline, options).baseline.runs[0].regressions.map(
    ({ tool: name, message }) => `${name} ${message}`,
  );

test.each([renderTerminal, renderHtml, renderMarkdown, renderJunit, renderSarif])(
  "%o names a handler beside its finding",
  (render) => {
    expect(render(reportOn(weather(["broken", "dispatched"], [failed(first)])))).toMatch(
      /command first[^]*handler-failed|handler-failed[^]*command first/,
    );
  },
);

test("a handler's fault fails its own JUnit case alone", () => {
  const junit = renderJunit(reportOn(weather(["broken", "dispatched"], [failed(first)])));
  expect(junit).toMatch(/tests="3" failures="1"[^]*name="command first"[^>]*><failure/);
});

test("the last line counts handlers apart from tools", () => {
  expect(summaryLine(reportOn(weather(["dispatched", "unprobed"])))).toBe(
    "1 of 1 tools dispatched on OpenClaw 2026.9.6; 1 of 2 handlers dispatched, 1 unprobed",
  );
});

test.each([
  [{ kind: "hook", verdict: "unprobed" }, false],
  [{ kind: "later-kind", verdict: "unprobed" }, false],
  [{ kind: "hook", verdict: "unprobed", skipped: true }, true],
  [{ kind: "route", verdict: "refused" }, true],
  [{ kind: "search", verdict: "refused" }, false],
  [{ kind: "search", verdict: "dispatched", standIn: true }, false],
  [{ kind: "search", verdict: "dispatched" }, true],
])("under --strict, whether a report with the handler %o is ok: %s", (handler, isOk) => {
  const runs = [run([weather([handler.verdict], [], handler)])];
  expect(buildReport(runs).ok).toBe(true);
  expect(buildReport(runs, { strict: true }).ok).toBe(isOk);
});

test("a comparison of releases shows a handler that is lost", () => {
  const runs = [
    run([weather(["dispatched"])], "2026.4.9"),
    run([weather(["broken"], [failed(first, "handler-dropped")])]),
  ];
  expect(renderTerminal(buildReport(runs))).toMatch(
    /^1 handler is lost in the upgrade.*\n.*handler-dropped.*\n.*command first/,
  );
});

test("a baseline that knows no handlers fails only on a handler's error", () => {
  const old = reportOn(plugin("weather", [tool("forecast")]));
  expect(regressions(reportOn(weather(["unprobed", "refused"])), old, { strict: true })).toEqual([]);
  expect(regressions(reportOn(weather(["broken"], [failed(first)])), old)).toEqual([
    "command first handler-failed is new",
  ]);
});

test("a baseline excuses only the handler that it knows as broken, and misses one that has vanished", () => {
  const baseline = reportOn(weather(["broken", "dispatched"], [failed(first)]));
  const worse = reportOn(weather(["broken", "broken"], [failed(first), failed(second)]));
  expect(regressions(worse, baseline)).toEqual(["command second handler-failed is new"]);
  expect(regressions(reportOn(weather(["broken"], [failed(first)])), baseline)).toEqual([
    "command second was dispatched, and has vanished",
  ]);
});

test("a merge covers a handler by any shard's probe, and misses one that none ran", () => {
  const suite = {
    projects: [{ name: "all", plugins: ["weather"] }],
    plugins: [{ id: "weather", tools: ["forecast"] }],
  };
  const shards = [
    ["dispatched", "unprobed"],
    ["unprobed", "unprobed"],
  ].map((verdicts, index) =>
    buildReport([run([weather(verdicts, [], { needsProbe: true })])], {
      part: { projects: ["all"], shard: { current: index + 1, total: 2 }, suite },
    }),
  );
  expect(
    mergeReports(shards.map((report, index) => ({ file: `${index}.json`, report }))).runs[0].plugins[0],
  ).toMatchObject({
    handlers: [{ verdict: "dispatched" }, { verdict: "broken" }],
    findings: [{ code: "never-dispatched", handler: second }],
  });
});

test("that check has run a handler does not give it a probe in a merge", () => {
  const reports = [
    reportOn(weather(["broken"], [failed(first, "never-dispatched")], { needsProbe: true })),
    reportOn(weather(["dispatched"])),
  ];
  const merged = mergeReports(reports.map((report, index) => ({ file: `${index}.json`, report })));
  expect(merged.runs[0].plugins[0].findings).toMatchObject([{ code: "never-dispatched", handler: first }]);
});

test("a handler that worked may not vanish, although the baseline has a warning that the host dropped it", () => {
  const before = weather(["dispatched"], [{ ...failed(first, "handler-dropped"), severity: "warning" }]);
  expect(regressions(reportOn(weather([])), reportOn(before))).toEqual([
    "command first was dispatched, and has vanished",
  ]);
});
