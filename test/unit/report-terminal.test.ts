import { stripVTControlCharacters } from "node:util";
import { describe, expect, test } from "vitest";
import { buildReport } from "../../src/report/build.ts";
import { changesOf } from "../../src/report/changes.ts";
import { renderFindings, renderTerminal, summaryLine } from "../../src/report/terminal.ts";
import {
  neverDispatched,
  agentsReport,
  brokenPlugin,
  CONTROLS,
  FORM,
  found,
  largeReport,
  MARKUP,
  OTHER_FORM,
  plugin,
  reference,
  reportOn,
  reportSaying,
  run,
  SPELLED,
  tool,
  upgradeReport,
} from "./reports/samples.ts";

const across = (...plugins) => buildReport(plugins.map((each, index) => run([each], `2026.${index + 4}.1`)));
const healthy = plugin("p", [tool("a")]);

describe("between releases", () => {
  test("the first lines say how many tools are lost, and why", () => {
    expect(renderTerminal(upgradeReport()).split("\n").slice(0, 3)).toEqual([
      "19 tools are lost in the upgrade from OpenClaw 2026.4.9 to 2026.5.3",
      "  undeclared-tool: A tool is registered, but the manifest does not list it",
      "    pinchy-context  pinchy_save_user_context, pinchy_save_org_context",
    ]);
  });

  test("a table shows each tool on each release", () => {
    expect(renderTerminal(upgradeReport())).toMatch(/pinchy-docs +docs_list +! dispatched +✗ undeclared-tool\n/);
  });

  const ofServer = (verdict, findings = [], rest = {}) =>
    plugin("p", [tool("a", verdict, { offeredAs: "p__a", calls: [], ...rest })], findings);
  const dropped = ofServer("broken", [found("not-offered", "a")]);

  test.each([
    ["lost", "not-offered", ofServer("unprobed"), dropped],
    ["lost", "load-failed", ofServer("unprobed"), plugin("p", [], [found("load-failed")])],
    ["regained", "not-offered", dropped, ofServer("unprobed")],
    ["surfaced", "not-offered", ofServer("unprobed", [], { awaitsSettings: true }), dropped],
    ["surfaced", "tool-hung", ofServer("unprobed"), ofServer("broken", [found("tool-hung", "a")], { calls: [{}] })],
    ["surfaced", "tool-crashed", plugin("p", [tool("a", "unprobed")]), brokenPlugin("p", "a")],
    ["lost", "tool-crashed", plugin("p", [tool("a", "refused")]), brokenPlugin("p", "a")],
    ["lost", "absent", healthy, plugin("p", [])],
    ["lost", "load-failed", healthy, plugin("p", [], [found("load-failed")])],
    ["regained", "tool-crashed", brokenPlugin("p", "a"), healthy],
    ["warned", "parameter-unread", healthy, plugin("p", [tool("a")], [found("parameter-unread", "a")])],
    ["unproven", "refused", healthy, plugin("p", [tool("a", "refused")])],
  ])("a tool is %s because of %s", (kind, cause, before, after) => {
    expect(changesOf(across(before, after))).toMatchObject([
      { kind, causes: [{ cause, plugins: [{ id: "p", tools: ["a"] }] }] },
    ]);
  });

  test("a loss leads, whichever step it is in", () => {
    expect(changesOf(across(healthy, healthy, brokenPlugin("p", "a"))).map(({ headline }) => headline)).toEqual([
      "1 tool is lost in the upgrade from OpenClaw 2026.5.1 to 2026.6.1",
      "No tool is lost in the upgrade from OpenClaw 2026.4.1 to 2026.5.1",
    ]);
  });

  test("a step back is no upgrade", () => {
    expect(renderTerminal(buildReport(upgradeReport().runs.toReversed()))).toContain(
      "19 tools are regained in the downgrade",
    );
  });

  test("a warning that became an error is a remark on that error", () => {
    const titles = renderFindings(upgradeReport()).match(/^[✗!].*/gm);
    expect(titles).toEqual(Array(5).fill(expect.stringContaining("(on 2026.5.3; a warning on 2026.4.9)")));
  });

  test("a cause that two releases share is shown once", () => {
    const text = renderFindings(across(brokenPlugin("p", "a"), brokenPlugin("p", "a")));
    expect(text.match(/✗.*/g)).toEqual(["✗ p › a  tool-crashed (on 2026.4.1, 2026.5.1)"]);
  });
});

describe("findings", () => {
  test("one finding has its subject, message, stages and fix", () => {
    const stages = {
      registered: true,
      declared: false,
      offered: false,
      executed: false,
      audited: null,
      delivered: false,
    };
    expect(
      renderFindings(reportOn(brokenPlugin("weather", "forecast", "undeclared-tool", { stages }))).split("\n"),
    ).toEqual([
      "✗ weather › forecast  undeclared-tool",
      '  "forecast" has a fault.',
      "  registered ✓  declared ✗  offered ✗  executed ✗  audited ?  delivered ✗",
      "  Fix: mend it",
    ]);
  });

  test("a fix that lists all tools is shown once, whole", () => {
    const text = renderFindings(buildReport(upgradeReport().runs.slice(1)));
    expect(text.match(/undeclared-tool/g)).toHaveLength(5);
    expect(text).toContain('"tools": ["docs_list","docs_read"]');
  });

  test("tools that were never dispatched are grouped, although each fix names its own", () => {
    const findings = ["a", "b"].map((name) => neverDispatched(name));
    expect(renderFindings(reportOn(plugin("p", [], findings))).split("\n")).toEqual([
      "✗ p › 2 tools  never-dispatched",
      "  a, b",
      "  Each of these tools was never dispatched in this run.",
      expect.stringContaining('probe("<tool>"'),
    ]);
  });

  test("a server's tools are grouped, although each message has its server's name too", () => {
    const findings = ["a", "b"].map((name) => found("tool-crashed", name, { message: `"p__${name}" has a fault.` }));
    expect(renderFindings(reportOn(plugin("p", [], findings)))).toContain("a, b\n  Each of these tools has a fault.");
  });

  test("different messages stay apart, and problems and errors come first", () => {
    const findings = [
      found("parameter-unread", "a"),
      found("tool-crashed", "b"),
      found("tool-crashed", "c", { message: "other" }),
    ];
    const report = buildReport([run([plugin("p", [], findings)])], { problems: ["The database went away."] });
    expect(renderFindings(report).match(/^[✗!].*/gm)).toEqual([
      "✗ The database went away.",
      "✗ p › b  tool-crashed",
      "✗ p › c  tool-crashed",
      "! p › a  parameter-unread",
    ]);
  });

  test("forms are named only for a finding that some forms do not have", () => {
    const forms = [FORM, OTHER_FORM];
    const on = (occurs) =>
      renderFindings(buildReport([run([brokenPlugin("p", "a", "bad-result", { forms: occurs })], "1", { forms })]));
    expect(on([FORM])).toContain(`bad-result (only in ${FORM})`);
    expect(on(forms)).not.toContain("only in");
  });

  test("a form in which a tool was never called does not count as one without its finding", () => {
    const ended = brokenPlugin("p", "a", "tool-crashed", { forms: [FORM] });
    ended.tools[0].calls = [{ form: FORM }];
    expect(renderFindings(buildReport([run([ended], "1", { forms: [FORM, OTHER_FORM] })]))).not.toContain("only in");
  });

  test("the coverage spec's text has skipped tools but no refused ones, and is empty for a healthy run", () => {
    const report = reportOn(
      plugin("p", [
        tool("a", "refused", { note: "no key" }),
        tool("b", "unprobed", { skipped: true, note: "Skipped: wipes" }),
      ]),
    );
    expect(renderFindings(report)).toBe("· p › b  unprobed\n  Skipped: wipes");
    expect(renderTerminal(report)).toContain("! p › a  refused\n  no key");
    expect(renderFindings(reference)).toBe("");
  });
});

test("a healthy plugin takes one line", () => {
  expect(renderTerminal(reference).split("\n")).toEqual(
    Array(6).fill(expect.stringMatching(/^✓ pinchy-\w+ +\d+ tools dispatched$/)),
  );
});

test("it says when drift was not checked", () => {
  expect(renderTerminal(buildReport([run([healthy], "1", { driftChecked: false })]))).toContain(
    "Drift was not checked",
  );
});

test("the agents' table names the rule that hides a tool", () => {
  expect(renderTerminal(agentsReport())).toMatch(/smithers +intern\n.*\n +crm_wipe +✓ callable +· hidden: tools.deny/);
});

test("500 tools take few lines", () => {
  expect(renderTerminal(largeReport()).split("\n").length).toBeLessThan(45);
  expect(renderTerminal(largeReport((name) => name)).split("\n").length).toBeLessThan(90);
});

test("colour changes no text, and is off by default", () => {
  const colored = renderTerminal(upgradeReport(), { color: true });
  expect(colored).toContain("\x1b[31m");
  expect(stripVTControlCharacters(colored)).toBe(renderTerminal(upgradeReport()));
});

test("a plugin's escape codes and markup stay text", () => {
  const text = renderTerminal(reportSaying(MARKUP + CONTROLS));
  expect(text).toContain(MARKUP + SPELLED);
  expect(text.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\p{Cs}\u202e]/u);
});

test.each([
  [reference, "21 of 21 tools dispatched on OpenClaw 2026.9.6"],
  [
    reportOn(plugin("p", [tool("a"), tool("b", "refused"), tool("c", "broken")])),
    "1 of 3 tools dispatched on OpenClaw 2026.9.6, 1 refused, 1 broken",
  ],
  [
    reportOn(plugin("p", [tool("a", "unprobed")])),
    "0 of 1 tools dispatched on OpenClaw 2026.9.6, 1 unprobed: nothing was proven",
  ],
  [reportOn(plugin("p", [])), "0 of 0 tools dispatched on OpenClaw 2026.9.6: there are no tools"],
  [
    reportOn(plugin("p", [], [found("load-failed")])),
    "0 of 0 tools dispatched on OpenClaw 2026.9.6: no tool was found",
  ],
  [
    buildReport([], { complete: false }),
    "0 of 0 tools dispatched: nothing was checked (partial run: coverage was not checked)",
  ],
])("the last line counts the tools (%#)", (report, line) => {
  expect(summaryLine(report)).toBe(line);
});
