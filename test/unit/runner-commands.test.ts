import { describe, expect, onTestFinished, test, vi } from "vitest";
import { publish } from "../../src/cli/output.ts";
import { callForTest } from "../../src/playwright/call.ts";
import { plainError } from "../../src/playwright/rpc.ts";
import { KitError, UsageError } from "../../src/system/errors.ts";
import { say } from "../../src/system/progress.ts";
import { reportSaying } from "./reports/samples.ts";
import { scratchFolder } from "./scratch.ts";

/** As the runners of GitHub and Azure read a log. .NET's search passes over characters that have no width. */
const obeyedIn = (text) =>
  text
    .replaceAll(/\p{Default_Ignorable_Code_Point}/gu, "")
    .split(/[\r\n]/)
    .filter((line) => line.trimStart().startsWith("::") || line.includes("##[") || line.includes("##vso["));

function printedBy(owner, method, work) {
  const spy = vi.spyOn(owner, method).mockReturnValue(true);
  onTestFinished(() => spy.mockRestore());
  work();
  return spy.mock.calls.join("\n");
}

const stdoutOf = (report, flags) => printedBy(console, "log", () => publish(report, scratchFolder(), flags));

describe.each([
  "::error::marker",
  " \t::add-mask::marker",
  "one\r::stop-commands::marker",
  "it said ##[error]marker",
  "###[group]##[group]marker",
  "##vso[task.setvariable variable=a]marker",
  "#\u200B#[error]marker",
  "\u200B::error::marker",
])("a plugin's %j is shown, and no CI runner obeys it", (text) => {
  const call = {
    verdict: "refused",
    stages: {},
    findings: [],
    note: text,
    evidence: { model: {}, audit: [], requests: [] },
  };

  test.each(
    Object.entries({
      "the report": () => stdoutOf(reportSaying(text), {}),
      "--json": () => stdoutOf(reportSaying(text), { json: true }),
      "a progress line": () => printedBy(process.stderr, "write", () => say(text)),
      "an error of the kit": () => new KitError(`Its last output:\n  ${text}`).message,
      "an error of usage": () => new UsageError(text).message,
      "an error in a suite": () => plainError(`It failed.\n${text}`).stack,
      "a matcher's message": () => callForTest(call, call).explanation,
    }),
  )("in %s", (_where, print) => {
    const printed = print();
    expect(printed).toContain("marker");
    expect(obeyedIn(printed)).toEqual([]);
  });
});

test("--json still gives the plugin's very text", () => {
  const text = "\\##[error]a\u2028::b";
  expect(JSON.parse(stdoutOf(reportSaying(text), { json: true })).problems).toEqual([text]);
});

test("other colons and hashes stay as they are", () => {
  const text = "## Heading: std::vector at [::1]:80";
  expect(new KitError(text).message).toBe(text);
});
