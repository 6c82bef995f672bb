import { expect, test } from "vitest";
import { judgeCall } from "../../src/diagnosis/judge-call.ts";
import { Tallies } from "../../src/diagnosis/tally.ts";
import { applyBaseline } from "../../src/report/baseline.ts";
import { reportPlugin } from "../../src/report/build.ts";
import { renderHtml } from "../../src/report/html/page.ts";
import { judge } from "../../src/report/judge.ts";
import { renderJunit } from "../../src/report/junit.ts";
import { renderMarkdown } from "../../src/report/markdown.ts";
import { accountOfPart } from "../../src/report/merge/account.ts";
import { renderSarif } from "../../src/report/sarif.ts";
import { renderTerminal } from "../../src/report/terminal.ts";
import { call, evidenceOf, subject, summary, throws } from "./diagnosis/evidence.ts";
import { reportOn } from "./reports/samples.ts";

function checked(rules = {}, calls = [], reaches = []) {
  const [about, tallies] = [subject(), new Tallies()];
  for (const each of calls) tallies.add(judgeCall(each, about));
  tallies.of("weather", "forecast").reaches.push(...reaches);
  return reportPlugin(evidenceOf(about, tallies, rules), "/");
}
const refused = () => checked({}, [call({ outcome: throws("No such city") })]);
const denied = { agent: "ada", offered: false, hiddenBy: [{ path: "tools.deny", entry: "forecast" }] };

test.each([
  ["none of its tools ran", () => checked(), "unprobed nothing-proven"],
  ["a tool was refused", refused, "refused (nothing-proven)"],
  ["the settings skip them all", () => checked({ tools: { forecast: { skip: "why" } } }), "unprobed (nothing-proven)"],
  ["--tool leaves them out", () => checked({ isChosen: () => false }), "unprobed (nothing-proven)"],
  ["a config denies them", () => checked({}, [], [denied]), "unprobed"],
  ["only drift is judged", () => checked({ undispatched: "ignored" }), "unprobed"],
])("a plugin where %s", (_, check, expected) => expect(summary(check())).toBe(expected));

test("every format fails when no tool ran", () => {
  const report = reportOn(checked());
  expect(report.ok).toBe(false);
  expect(renderTerminal(report)).toContain("✗ weather  nothing-proven");
  expect(renderJunit(report)).toContain('<failure message="nothing-proven:');
  expect(JSON.parse(renderSarif(report)).runs[0].results).toMatchObject([{ ruleId: "nothing-proven", level: "error" }]);
  expect(renderMarkdown(report).split("\n")[0]).toContain("❌");
  expect(renderHtml(report)).toMatch(/<title>[^<]*[Ff]ail/);
});

test("a baseline that had the warning knows the error, unless a tool ran then", () => {
  const now = checked();
  const as010 = { ...now, findings: now.findings.map((found) => ({ ...found, severity: "warning", args: undefined })) };
  expect(applyBaseline(reportOn(now), reportOn(as010)).ok).toBe(true);
  expect(applyBaseline(reportOn(now), reportOn(refused())).ok).toBe(false);
});

test("a merge has only the warning if one part ran a tool", () => {
  const accounts = [checked(), refused()].map((plugin) => {
    const report = reportOn(plugin);
    return accountOfPart(plugin, { report: { ...report, complete: false }, run: report.runs[0] }, true);
  });
  expect(summary(judge(accounts, { unclaimed: false }))).toBe("refused (nothing-proven)");
});
