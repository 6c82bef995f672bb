import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";
import { join } from "node:path";
import Ajv from "ajv-draft-04";
import addFormats from "ajv-formats";
import { parse } from "junit2json";
import { marked } from "marked";
import { SaxesParser } from "saxes";
import { describe, expect, test } from "vitest";
import { applyBaseline } from "../../src/report/baseline.ts";
import { buildReport } from "../../src/report/build.ts";
import { placeInGit } from "../../src/report/commit.ts";
import { renderJunit } from "../../src/report/junit.ts";
import { renderMarkdown } from "../../src/report/markdown.ts";
import { mergeReports } from "../../src/report/merge.ts";
import { renderSarif } from "../../src/report/sarif.ts";
import {
  agentsReport,
  brokenPlugin,
  CONTROLS,
  found,
  largeReport,
  MARKUP,
  plugin,
  reference,
  reportOn,
  reportSaying,
  run,
  SPELLED,
  tool,
  upgradeReport,
} from "./reports/samples.ts";
import { scratchFolder } from "./scratch.ts";

const hostile = reportSaying(MARKUP + CONTROLS);
const refused = plugin("p", [tool("a", "refused", { note: "no key" })]);
const known = applyBaseline(upgradeReport(), upgradeReport());
const reports = Object.entries({
  healthy: reference,
  upgrade: upgradeReport(),
  hostile,
  known,
  refused: reportOn(refused),
  strict: buildReport([run([refused])], { strict: true }),
  unloaded: reportOn(plugin("p", [], [found("load-failed")])),
  "vanished plugin": applyBaseline(reportOn(), reference),
  "vanished tool": applyBaseline(reportOn(plugin("p", [])), reportOn(refused)),
  unstarted: buildReport([], { complete: false, problems: ["No start."] }),
});

describe("JUnit", () => {
  test.each(reports)("the %s report is well-formed, and fails if the report does", async (_, report) => {
    new SaxesParser().write(renderJunit(report)).close();
    const { failures, errors, tests, testsuite } = await parse(renderJunit(report));
    const cases = testsuite.flatMap(({ testcase }) => testcase);
    expect(cases).toHaveLength(tests);
    expect(cases.filter(({ failure, error }) => failure ?? error)).toHaveLength(failures + errors);
    expect(failures + errors === 0).toBe(report.ok);
  });

  test("each tool is a case on each release, and known findings are skipped", async () => {
    expect(await parse(renderJunit(upgradeReport()))).toMatchObject({ tests: 42, failures: 19 });
    const { testsuite } = await parse(renderJunit(known));
    expect(testsuite[6].testcase[0].skipped).toMatchObject([
      { message: "broken: undeclared-tool, known from the baseline" },
    ]);
  });

  test("markup and characters that XML forbids stay text", async () => {
    const [{ name, failure }] = (await parse(renderJunit(hostile))).testsuite.at(-1).testcase;
    expect(name).toBe(MARKUP + SPELLED);
    expect(failure[0].inner).toContain(`Fix: ${MARKUP}${SPELLED}`);
  });
});

describe("SARIF", () => {
  const schema = createRequire(import.meta.url)("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json");
  // One of the schema's patterns is not valid in Unicode mode.
  const validate = addFormats(new Ajv({ strict: false, unicodeRegExp: false })).compile(schema);
  const resultsOf = (report) => JSON.parse(renderSarif(report)).runs.at(-1).results;

  test.each(reports)("the %s report is valid, and fails if the report does", (_, report) => {
    const log = JSON.parse(renderSarif(report));
    validate(log);
    expect(validate.errors).toBeNull();
    const passes = ({ results, invocations }) =>
      invocations[0].executionSuccessful && results.every(({ level }) => level !== "error");
    expect(log.runs.every(passes)).toBe(report.ok);
  });

  test("a result points at its file and line", () => {
    const location = { file: "my plugins/wetter#1/ü.json", line: 7 };
    expect(resultsOf(reportOn(brokenPlugin("p", "a", "undeclared-tool", { location })))).toMatchObject([
      {
        ruleId: "undeclared-tool",
        locations: [
          {
            physicalLocation: {
              artifactLocation: { uri: "my%20plugins/wetter%231/%C3%BC.json" },
              region: { startLine: 7 },
            },
          },
        ],
      },
    ]);
  });

  test("each rule has the texts that code scanning demands, within its limit", () => {
    const text = { text: expect.stringMatching(/^.{20,1024}$/) };
    for (const rule of JSON.parse(renderSarif(reference)).runs[0].tool.driver.rules)
      expect(rule).toMatchObject({ shortDescription: text, fullDescription: text, help: text });
  });

  test("the category is the same whichever releases ran, so that a later upload closes an alert", () => {
    const categoriesOf = (report) => JSON.parse(renderSarif(report)).runs.map((each) => each.automationDetails.id);
    const gptme = run([], "0.35.1", { host: { name: "gptme", version: "0.35.1" } });
    expect(categoriesOf(reference)).toEqual(["dispatch-probe/openclaw/"]);
    expect(categoriesOf(upgradeReport())).toEqual(["dispatch-probe/openclaw/"]);
    expect(categoriesOf(buildReport([run([]), gptme], { project: "apps/crm" }))).toEqual([
      "dispatch-probe/openclaw/apps/crm/",
      "dispatch-probe/gptme/apps/crm/",
    ]);
  });

  test.each([
    ["was interrupted", { complete: false, problems: ["Interrupted."] }],
    ["had a problem", { problems: ["The database ended."] }],
    ["was filtered", { complete: false }],
    ["is a part", { part: { projects: ["one"], suite: { projects: [], plugins: [] } } }],
  ])("a run that %s can neither close nor open an alert, and still tells its findings", (_, how) => {
    const log = JSON.parse(renderSarif(buildReport([run([brokenPlugin("p", "a", "tool-crashed")])], how)));
    expect(validate(log)).toBe(true);
    expect(log.runs).toMatchObject([
      {
        automationDetails: { id: "dispatch-probe-partial/" },
        results: [],
        invocations: [{ executionSuccessful: false }],
      },
    ]);
    expect(log.runs[0].invocations[0].toolExecutionNotifications.at(-1)).toMatchObject({
      associatedRule: { id: "tool-crashed" },
      level: "error",
    });
  });

  test("findings on one line are alerts of their own, which stay the same when the line moves", () => {
    const fingerprintsAt = (line) => {
      const findings = ["a", "b", "b"].map((name) => found("tool-crashed", name, { location: { file: "i.js", line } }));
      const results = resultsOf(reportOn(plugin("p", [], findings)));
      return results.map(({ partialFingerprints }) => partialFingerprints.primaryLocationLineHash);
    };
    expect(new Set(fingerprintsAt(1)).size).toBe(3);
    expect(fingerprintsAt(9)).toEqual(fingerprintsAt(1));
  });

  test("a fault on several releases is one result, at its worst level, and names them", () => {
    const { runs } = upgradeReport();
    for (const results of [runs, runs.toReversed()].map((each) => resultsOf(buildReport(each)))) {
      expect(results.map(({ level }) => level)).toEqual(Array(19).fill("error"));
      expect(results[0].message.text).toMatch(/drops it.*\(on 2026.\d.\d, 2026.\d.\d\)$/);
    }
  });

  test.each([
    ["plugins/a/index.ts", "apps/crm/plugins/a/index.ts"],
    ["../shared/index.ts", "apps/shared/index.ts"],
    ["../../../elsewhere/index.ts", "apps/crm/package.json"],
    [undefined, "apps/crm/package.json"],
  ])("the place %s is given from the repository's root, also after a merge", (file, uri) => {
    const root = scratchFolder({ "apps/crm/package.json": {} });
    execFileSync("git", ["init", "--quiet"], { cwd: root });
    const faulty = brokenPlugin("p", "a", "tool-crashed", { location: file && { file } });
    const report = buildReport([run([faulty])], placeInGit(join(root, "apps/crm")));
    for (const each of [report, mergeReports([{ name: "part", report }]), applyBaseline(report, reference)])
      expect(resultsOf(each)[0].locations[0].physicalLocation.artifactLocation).toEqual({ uri });
  });

  test("results say whether the baseline has them", () => {
    expect(resultsOf(known)[0]).toMatchObject({ baselineState: "unchanged", level: "note" });
    expect(resultsOf(applyBaseline(upgradeReport(), reference))[0]).toMatchObject({
      baselineState: "new",
      level: "error",
    });
  });

  test("links, placeholders and escape codes stay text", () => {
    const [{ message }] = resultsOf({ ...hostile, complete: true, problems: undefined, part: undefined });
    expect(message.text).toContain("\\[g\\](h) ~~i~~ {{0}}");
    expect(message.text).not.toMatch(/\p{Cc}/u);
  });
});

describe("Markdown", () => {
  const tokensOf = (report) => {
    const tokens = [];
    void marked.walkTokens(marked.lexer(renderMarkdown(report)), (token) => void tokens.push(token));
    return tokens;
  };
  const textOf = ({ tokens }) => tokens.map(({ text }) => text).join("");
  const lastTable = (report) =>
    tokensOf(report)
      .findLast(({ type }) => type === "table")
      .rows.map((row) => row.map(textOf));

  test("what changed comes first", () => {
    expect(renderMarkdown(upgradeReport())).toMatch(/^## ❌ dispatch-probe failed\n\n### ❌ 19 tools are lost/);
  });

  test("it shows the baseline and the agents", () => {
    expect(renderMarkdown(known)).toContain("Nothing got worse than in the baseline");
    expect(lastTable(agentsReport())[1]).toEqual(["crm", "crm_wipe", "✅ callable", "➖ hidden: tools.deny"]);
  });

  test.each([MARKUP, "# a", "- a", "1. a", "> a", "---", "```", "https://a.test"])("%s stays text", (text) => {
    const types = (report) =>
      tokensOf(report).flatMap(({ type }) => (type === "text" || type === "escape" ? [] : type));
    expect(types(reportSaying(text))).toEqual(types(reportSaying("plain")));
    expect(lastTable(reportSaying(text + CONTROLS))).toEqual([
      [text + SPELLED, text + SPELLED, `➖ hidden: ${text}${SPELLED}`],
    ]);
  });

  test("it stays under GitHub's limit, and says that it was cut", () => {
    const text = renderMarkdown(largeReport((name) => name + "é".repeat(15_000)));
    expect(Buffer.byteLength(text)).toBeLessThan(2 ** 20);
    expect(text).toContain("This summary was cut");
  });
});
