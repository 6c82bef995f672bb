import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Ajv2020 } from "ajv/dist/2020.js";
import { execa } from "execa";
import { afterAll, expect, test } from "vitest";
import { applyBaseline } from "../../src/report/baseline.ts";
import { mergeReports } from "../../src/report/merge.ts";
import { readReport } from "../../src/report/read.ts";
import { writeReport } from "../../src/report/write.ts";
import { KitError, UsageError } from "../../src/system/errors.ts";
import { agentsReport, reference, referenceFile, upgradeReport } from "./reports/samples.ts";

const folder = mkdtempSync(join(tmpdir(), "reports-"));
afterAll(() => rmSync(folder, { recursive: true }));

const jsonAt = (file) => JSON.parse(readFileSync(file, "utf8"));
const fileWith = (text) => {
  writeFileSync(join(folder, "given.json"), text);
  return join(folder, "given.json");
};

const minimal = `{ "schemaVersion": 1, "ok": false, "complete": true,
  "runs": [{ "host": { "name": "openclaw", "version": "2026.9.6" },
             "plugins": [{ "id": "weather",
                           "tools": [{ "name": "forecast", "verdict": "broken" }],
                           "findings": [{ "code": "undeclared-tool", "severity": "error", "tool": "forecast",
                                          "message": "...", "fix": "..." }] }] }] }`;

test("a report with only the required fields opens, with a BOM and CRLF too, and every format is written", () => {
  const report = readReport(fileWith(`\uFEFF${minimal.replaceAll("\n", "\r\n")}`));
  const out = join(folder, "out");
  writeReport(out, report);
  expect(readdirSync(out).toSorted()).toEqual([
    "junit.xml",
    "report.html",
    "report.json",
    "report.sarif",
    "summary.md",
  ]);
  expect(readReport(join(out, "report.json"))).toEqual(JSON.parse(minimal));
});

test.each([
  ["{", /given\.json is not JSON/],
  ["[]", /is not a dispatch-probe report/],
  ['{ "schemaVersion": 2 }', /newer dispatch-probe: its schemaVersion is 2/],
  [minimal.replace("broken", "odd"), /runs\.0\.plugins\.0\.tools\.0\.verdict/],
])("a wrong file is a usage error that names the cause (%#)", (text, cause) => {
  expect(() => readReport(fileWith(text))).toThrow(UsageError);
  expect(() => readReport(fileWith(text))).toThrow(cause);
});

test("a missing file is named, and so is a folder that cannot be written", () => {
  expect(() => readReport(join(folder, "none.json"))).toThrow(/none\.json cannot be read: ENOENT/);
  expect(() => writeReport(fileWith(""), reference)).toThrow(KitError);
});

test("the published schema is current (else run: npx jiti scripts/write-report-schema.ts)", async () => {
  const fresh = join(folder, "schema.json");
  await execa("jiti", ["scripts/write-report-schema.ts", fresh], { preferLocal: true });
  expect(jsonAt("docs/report.schema.json")).toEqual(jsonAt(fresh));
});

test("reports validate against the published schema", () => {
  const validate = new Ajv2020({ allowUnionTypes: true }).compile(jsonAt("docs/report.schema.json"));
  const made = [
    agentsReport(),
    applyBaseline(upgradeReport(), reference),
    mergeReports([{ name: "a", report: reference }]),
  ];
  for (const report of [jsonAt(referenceFile), JSON.parse(minimal), ...JSON.parse(JSON.stringify(made))]) {
    validate(report);
    expect(validate.errors).toBeNull();
  }
  expect(validate({ schemaVersion: 1 })).toBe(false);
});

test("a report written by 0.1.0 opens whole, is written in every format, and serves as a baseline", () => {
  const file = "test/released/0.1.0/report.json";
  const report = readReport(file);
  expect(report).toEqual(jsonAt(file));

  const out = join(folder, "released");
  writeReport(out, report);
  expect(jsonAt(join(out, "report.json"))).toEqual(jsonAt(file));
  for (const name of readdirSync(out)) expect(readFileSync(join(out, name), "utf8"), name).toContain("undeclared-tool");
  expect([report.ok, applyBaseline(report, report).ok]).toEqual([false, true]);
});
