import { describe, expect, test } from "vitest";
import { judgeCall } from "../../../src/diagnosis/judge-call.ts";
import { Tallies } from "../../../src/diagnosis/tally.ts";
import { detailFor } from "../../../src/engine/boot.ts";
import { mergeReports } from "../../../src/report/merge.ts";
import { renderSarif } from "../../../src/report/sarif.ts";
import { withLastOutput } from "../../../src/system/errors.ts";
import { found, plugin, reportOn, tool } from "../reports/samples.ts";
import { call, FORM, subject, summary, throws } from "./evidence.ts";
import { checked, pluginOf, reportFrom, toolOf, withTools } from "./runs.ts";

const many = (stem) => Array.from({ length: 150 }, (_, index) => `${stem}_${index}`);
const refusal = (rest) => call({ outcome: throws("No way"), ...rest });
const findingsOf = (about, calls = []) => pluginOf(checked(about, calls)).findings;
const observing = (observe, about = subject(), rules) => {
  const tallies = new Tallies();
  observe(tallies.of("weather", "forecast"));
  return reportFrom(about, tallies, rules);
};

describe("a fix has at most 300 characters", () => {
  const expectShort = (findings, part) => {
    expect(Math.max(...findings.map(({ fix }) => fix.length))).toBeLessThanOrEqual(300);
    expect(findings[0].fix).toMatch(part);
  };

  test.each([[undefined], [[]]])("for many undeclared tools, with the list %j", (declaredTools) => {
    expectShort(findingsOf(withTools(many("tool"), { manifest: { declaredTools } })), /drift --fix .* 150 missing/);
  });

  test("for many settings, variables and hosts", () => {
    const about = subject({
      manifest: { unsetSettings: many("setting") },
      registration: { unsetVariables: many("KEY") },
    });
    const blockedHosts = many("api").map((name) => `${name}.weather.com:443`);
    expectShort(findingsOf(about, [refusal({ blockedHosts })]), /setting_0: ….*KEY_0: ….*allowHosts.*more \*\/\]/);
  });

  test("for one long name", () => {
    expectShort(findingsOf(subject({ manifest: { declaredTools: ["x".repeat(900), "forecast"] } })), /register it/);
  });

  test("in the merge of a report that has a longer one", () => {
    const long = { code: "undeclared-tool", severity: "error", tool: "a", message: "m", fix: "add ".repeat(900) };
    const report = reportOn(plugin("p", [tool("a", "broken")], [long]));
    expectShort(pluginOf(mergeReports([{ name: "r", report }])).findings, /^add/);
  });
});

test("a fix suggests no host and no value that the kit invented", () => {
  const madeUp = { pluginConfig: { subdomain: "made-up", port: "http://127.0.0.1:4010" }, hostConfig: {}, env: {} };
  const reserved = ["probe.invalid", "stand-in.invalid:443", "example.com:80", "a.example.org", "192.0.2.7:22"];
  const derived = ["made-up.zendesk.com:443", "probe-city.wttr.in:443", "127.0.0.1:4010"];
  const [{ fix }] = findingsOf(subject({ madeUp }), [
    refusal({ blockedHosts: [...reserved, ...derived, "wttr.in:443"] }),
  ]);

  expect(fix).toContain('pluginConfig: { weather: { subdomain: …, port: … } },  allowHosts: ["wttr.in:443"],');
});

describe("a message quotes the host's log only where it explains", () => {
  const hidden = call({ executions: [], model: { offered: false }, audit: [] });

  test.each([
    ["[plugins] weather: forecast cache warmed", false],
    ["[plugins] plugin tool is undeclared (weather): forecast_week", false],
    ["[plugins] plugin tool is undeclared (weather): forecast", true],
  ])("%s", (line, isQuoted) => {
    expect(findingsOf(subject({ log: [line] }), [hidden])[0].message.includes(line)).toBe(isQuoted);
  });

  test("of a gateway that fails with the plugin", () => {
    const ended = withLastOutput("The gateway exited with status 1.", "  [health] started\n  [cron] started");
    const log = ["[plugins] weather: hook failed: no quota", "[plugins] weather: ready"];
    expect(detailFor({ log: [] }, ended)).toBe("The gateway exited with status 1.");
    expect(detailFor({ log }, "The turn failed: 500\n  [cron] started")).toBe(
      `The turn failed: 500 The log says: ${log[0]}`,
    );
  });
});

describe("a crash", () => {
  const crashed = (severity, line) => ({
    ...judgeCall(call(), subject()),
    findings: [
      found("tool-crashed", "forecast", {
        severity,
        forms: [FORM],
        location: { file: "/project/lib/api.js", line },
      }),
    ],
  });

  test("keeps its place, and outweighs one that was only a warning", () => {
    const report = observing((tally) =>
      [crashed("warning", 3), crashed("error", 7), crashed("warning", 9)].forEach((each) => tally.add(each)),
    );
    for (const each of [report, mergeReports([{ name: "r", report }])]) {
      expect(pluginOf(each).findings).toMatchObject([{ severity: "error", location: { file: "lib/api.js", line: 7 } }]);
      expect(JSON.parse(renderSarif(each)).runs[0].results[0].locations[0].physicalLocation).toEqual({
        artifactLocation: { uri: "lib/api.js" },
        region: { startLine: 7 },
      });
    }
  });

  test("outside a turn breaks the tool whose call left it behind", () => {
    const report = observing((tally) => {
      tally.add(judgeCall(call(), subject()));
      tally.lateCrash = { detail: "a timer threw", form: FORM };
    });
    expect(summary(pluginOf(report))).toBe("broken host-crashed");
  });
});

describe("under an operator's policy", () => {
  const hiddenBy = (rule) =>
    observing((tally) => (tally.reaches = [{ agent: "boss", offered: false, hiddenBy: [rule] }]));

  test("a denial is the tool's note, and no finding", () => {
    const report = hiddenBy({ name: "tools.deny" });
    expect([summary(pluginOf(report)), toolOf(report).note]).toEqual(["unprobed", 'Hidden from "boss" by tools.deny.']);
  });

  test("a rule that hides it by accident is an error", () => {
    expect(summary(pluginOf(hiddenBy({ name: "tools.allow", cause: { kind: "rules-combined" } })))).toBe(
      "broken not-offered",
    );
  });
});

describe("drift alone", () => {
  const drift = (about, tools = {}) => checked(subject(about), [], { undispatched: "ignored", driftOnly: true, tools });

  test("leaves other faults out of findings and verdicts", () => {
    expect(summary(pluginOf(drift({ tool: { arity: undefined } })))).toBe("unprobed");
    expect(summary(pluginOf(drift({ manifest: { declaredTools: [] } })))).toBe("broken undeclared-tool");
  });

  test("tells a tool that awaits settings from one whose note speaks of them", () => {
    expect(toolOf(drift({ manifest: { gatedTools: ["forecast"] } })).awaitsSettings).toBe(true);
    expect(toolOf(drift({}, { forecast: { skip: "it changes settings" } })).awaitsSettings).toBeUndefined();
  });
});
