import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { summaries } from "../../../src/wording/summaries.ts";
import { judgeCall } from "../../../src/diagnosis/judge-call.ts";
import { Tallies } from "../../../src/diagnosis/tally.ts";
import { buildReport, reportPlugin } from "../../../src/report/build.ts";
import { found } from "../reports/samples.ts";
import { call, evidenceOf, subject } from "./evidence.ts";

const WARNINGS = [
  "parameter-unread",
  "parameter-undeclared",
  "grant-needed",
  "failure-audited-as-success",
  "failure-hidden",
  "result-cut",
  "round-trip-failed",
  "choice-refused",
];

test.each(Object.keys(summaries))("%s alone fails the report, unless it is a warning", (code) => {
  const tallies = new Tallies();
  const findings = [found(code, "forecast")];
  tallies.add({ ...judgeCall(call(), subject()), findings });
  const plugin = reportPlugin(evidenceOf(subject(), tallies), "/");

  expect(buildReport([{ plugins: [plugin] }]).ok).toBe(WARNINGS.includes(code));
  expect(plugin.tools[0].verdict).toBe(WARNINGS.includes(code) ? "dispatched" : "broken");
});

test("docs/findings.md has a section with a fix for every code, and no other", () => {
  const sections = readFileSync(new URL("../../../docs/findings.md", import.meta.url), "utf8")
    .split(/^## /m)
    .slice(1);

  expect(sections.map((section) => section.split("\n")[0])).toEqual(Object.keys(summaries));
  for (const section of sections) expect(section).toContain("Fix");
});

test("the finding that docs/architecture.md shows is as the code has it", () => {
  const plain = (file) => readFileSync(file, "utf8").replaceAll(/^ +/gm, "");
  const [rule, sentences] = [...plain("docs/architecture.md").matchAll(/```ts\n([^]*?)```/g)].map(([, code]) => code);

  expect(plain("src/rules/table/call.ts")).toContain(rule);
  expect(plain("src/wording/call.ts")).toContain(sentences);
});
