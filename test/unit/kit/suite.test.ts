import { describe, expect, test } from "vitest";
import { finding } from "../../../src/diagnosis/finding.ts";
import { withDispatchProbe } from "../../../src/playwright/config.ts";
import { Ledger } from "../../../src/playwright/ledger.ts";
import { isFiltered, selectionOf } from "../../../src/playwright/selection.ts";

const argv = (line) => ["node", "playwright", ...line.split(" ").map((word) => word.replace("''", ""))];

test.each([
  "test",
  "test --workers 4 --repeat-each=3",
  "test -j4 -x",
  "test -xj 2",
  "test --project odoo email",
  "test --shard 1/2 --reporter list",
  "test -c test",
  "test --last-failed-file last.json",
  "test --shuffle 7",
  "test -- own-argument",
  "test ''",
  "test --grep ''",
  "test --grep=",
])("`playwright %s` must answer for coverage", (line) => {
  expect(isFiltered(argv(line))).toBe(false);
});

test.each([
  "test files.spec.ts",
  "test files.spec.ts:12 --workers 4",
  "test --workers 4 files",
  "test -j4 files",
  "test -x files",
  "test --quiet files",
  "test --project=odoo reading",
  "test -g create",
  "test -xgcreate",
  "test --project odoo --grep=create",
  "test --grep '' files",
  "test --grep-invert slow",
  "test --last-failed",
  "test --only-changed",
  "test --ui",
  "test-server",
])("`playwright %s` is a partial run", (line) => {
  expect(isFiltered(argv(line))).toBe(true);
});

test("a run is whole when it has every suite, whatever other projects there are", () => {
  const [odoo, web] = ["odoo", "web"].map((name) => ({ name, metadata: { dispatchProbe: { suite: name } }, use: {} }));
  const projects = [odoo, web, { name: "coverage", metadata: {}, use: {} }];
  const isWhole = (filteredProjects) => selectionOf({ projects, filteredProjects, argv: argv("test") }).whole;
  expect([isWhole([odoo, web]), isWhole([odoo])]).toEqual([true, false]);
});

test("a run is whole without a project that Playwright runs only on request", () => {
  const config = withDispatchProbe({ projects: [{ name: "odoo" }, { name: "chat", default: false }] });
  // All that Playwright hands on to a global setup.
  const projects = config.projects.map(({ name, metadata = {}, use = {} }) => ({ name, metadata, use }));

  const { whole, all } = selectionOf({ projects, filteredProjects: [projects[0]], argv: argv("test") });

  expect([whole, all.map(({ name }) => name)]).toEqual([true, ["odoo"]]);
});

describe("the ledger", () => {
  const call = (verdict, code) => ({
    plugin: "crm",
    verdict,
    stages: { executed: code !== "not-offered" },
    findings: code ? [finding(code, { message: "", fix: "" })] : [],
    evidence: { tool: "crm_find", agent: "intern", form: "openai/direct", args: {}, model: {}, blockedHosts: [] },
  });
  const end = (ledger, outcome = {}) =>
    ledger.endTest({ attempt: "a", title: "finds Acme", failure: undefined, willRetry: false, ...outcome });
  const ledgerWith = (...calls) => {
    const ledger = new Ledger();
    for (const each of calls) ledger.note("a", each);
    return ledger;
  };
  const stateOf = ({ tallies, problems }) => {
    const { dispatchedIn, findings } = tallies.of("crm", "crm_find");
    return { covered: dispatchedIn.size > 0, codes: [...findings.keys()], problems: [...problems] };
  };
  const nothing = { covered: false, codes: [], problems: [] };

  test("counts a dispatch only once its own test has ended", () => {
    const ledger = ledgerWith(call("dispatched"));
    end(ledger, { attempt: "another" });
    expect(stateOf(ledger)).toEqual(nothing);
    end(ledger);
    expect(stateOf(ledger)).toEqual({ ...nothing, covered: true });
  });

  test.each([
    ["an expected refusal", call("refused"), {}, []],
    ["an expected denial", call("broken", "not-offered"), {}, []],
    [
      "a denial that failed its test",
      call("broken", "not-offered"),
      { failure: "✗ crm  not-offered" },
      ["not-offered"],
    ],
    [
      "a denial in a test that failed on something else",
      call("broken", "not-offered"),
      { failure: "x" },
      ["probe-failed"],
    ],
    ["a crash that its test overlooked", call("broken", "tool-crashed"), {}, ["tool-crashed"]],
    ["a crash that failed its test", call("broken", "tool-crashed"), { failure: "x" }, ["tool-crashed"]],
    ["an attempt that will be repeated", call("dispatched"), { failure: "x", willRetry: true }, []],
  ])("takes %s for no coverage, and finds what it should", (_what, noted, outcome, codes) => {
    const ledger = ledgerWith(noted);
    end(ledger, outcome);
    expect(stateOf(ledger)).toEqual({ ...nothing, codes });
  });

  test("holds a failed assertion against a tool that made the round trip", () => {
    const ledger = ledgerWith(call("dispatched"));
    end(ledger, { failure: "Error: \u001B[31mnothing\u001B[0m\n  was stored" });
    expect(ledger.tallies.of("crm", "crm_find").findings.get("probe-failed").message).toBe(
      '"crm_find" made the round trip, but the probe "finds Acme" failed: nothing was stored',
    );
  });

  test("blames no plugin for a test that failed with no call", () => {
    const ledger = ledgerWith();
    end(ledger, { failure: "typo" });
    expect(stateOf(ledger)).toEqual({ ...nothing, problems: ['The test "finds Acme" failed: typo'] });
  });

  test.each([
    ["neither credits nor blames a plugin", [call("dispatched"), call("broken", "not-offered")], []],
    ["keeps the call that took the gateway down", [call("broken", "host-crashed")], ["host-crashed"]],
  ])("%s when the kit fails a test, or its worker dies", (_what, calls, codes) => {
    const spoilt = ledgerWith(...calls);
    spoilt.spoil("a", "The gateway is gone.");
    end(spoilt, { failure: "The gateway is gone." });
    expect(stateOf(spoilt)).toEqual({ covered: false, codes, problems: ["The gateway is gone."] });

    const abandoned = ledgerWith(...calls);
    abandoned.closeOpenTests();
    expect(stateOf(abandoned)).toEqual({ covered: false, codes, problems: [expect.stringContaining("never ended")] });
  });
});
