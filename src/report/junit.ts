// Its escapes are XML's too. Under this name the formatter leaves the templates alone.
import { html as xml } from "hono/html";
import { unique } from "../system/values.ts";
import { remarksOn } from "./causes.ts";
import { hasPassed, isFailure, otherFailures, shortfallOf } from "./failures.ts";
import { errorsBehind, findingsOf, pluginIn, rowOf, rowsOf, toolIn } from "./lookup.ts";
import { documentText, type Markup } from "./markup.ts";
import { reservationsOf } from "./proof.ts";
import type { PluginReport, Regression, Report, RunReport } from "./schema.ts";
import { findingLines, hostLabel, printable, withRemarks } from "./text.ts";

interface Case {
  name: string;
  seconds: number;
  outcome?: { element: "failure" | "error" | "skipped"; message: string };
  details: string;
}

interface Suite {
  name: string;
  cases: Case[];
}

/** A test suite for each plugin on each release, and a test case for each tool and handler. */
export function renderJunit(report: Report): string {
  const suites = [...problemSuites(report), ...report.runs.flatMap((run) => pluginSuites(report, run))];
  return documentText(xml`<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="dispatch-probe" ${totals(suites.flatMap(({ cases }) => cases))}>${suites.map(suiteXml)}
</testsuites>`);
}

function problemSuites({ problems = [] }: Report): Suite[] {
  const cases = problems.map((message, index): Case => ({
    name: `problem ${index + 1}`,
    seconds: 0,
    outcome: { element: "error", message },
    details: message,
  }));
  return cases.length > 0 ? [{ name: "dispatch-probe", cases }] : [];
}

function pluginSuites(report: Report, run: RunReport): Suite[] {
  const failures = otherFailures(report, run);
  // What has vanished since the baseline is named only by its failure.
  const ids = unique([...run.plugins.map(({ id }) => id), ...failures.map(({ plugin }) => plugin)]);
  return ids.map((id) => {
    const plugin = pluginIn(run, id) ?? { id, tools: [], findings: [] };
    const own = failures.filter((failure) => failure.plugin === id);
    const names = unique([...rowsOf(plugin).map(({ name }) => name), ...[...plugin.findings, ...own].map(rowOf)]);
    const cases = names.map((name) => caseOf(name, plugin, run, report, own));
    return { name: `${id} on ${hostLabel(run.host)}`, cases };
  });
}

/** With no name, the case is the whole plugin. */
function caseOf(
  name: string | undefined,
  plugin: PluginReport,
  run: RunReport,
  report: Report,
  failures: Regression[],
): Case {
  const tool = name === undefined ? undefined : toolIn(plugin, name);
  const findings = unique([
    ...findingsOf(plugin, name),
    ...(tool?.verdict === "broken" ? errorsBehind(plugin, tool.name) : []),
  ]);
  const reasons = [
    ...findings.filter((found) => isFailure(found, report)).map(({ code, message }) => `${code}: ${message}`),
    ...failures.filter((failure) => failure.tool === name).map(({ message }) => `${name ?? plugin.id} ${message}`),
  ];
  const known = findings.filter((found) => found.known).map(({ code }) => code);
  const excuse = known.length > 0 ? `${known.join(", ")}, known from the baseline` : tool?.note;
  const shortfall = tool && shortfallOf(tool);
  const passed = tool ? hasPassed(tool, report) : known.length === 0;
  const explanations = findings.map((found) => {
    const [title = "", ...rest] = findingLines(plugin.id, found);
    return [withRemarks(title, remarksOn(found, run, plugin.id)), ...rest].join("\n");
  });
  return {
    name: name ?? "(plugin)",
    seconds: (tool?.calls ?? []).reduce((sum, { durationMs = 0 }) => sum + durationMs, 0) / 1000,
    outcome:
      reasons.length > 0
        ? { element: "failure", message: reasons.join("; ") }
        : passed
          ? undefined
          : { element: "skipped", message: [shortfall ?? tool?.verdict, excuse].filter(Boolean).join(": ") },
    details: [
      ...explanations,
      ...(tool?.note ? [tool.note] : []),
      ...reservationsOf(tool ? [tool] : []).map(({ meaning }) => meaning),
    ].join("\n\n"),
  };
}

function suiteXml({ name, cases }: Suite): Markup {
  return xml`
  <testsuite name="${printable(name)}" ${totals(cases)}>${cases.map((each) => caseXml(name, each))}
  </testsuite>`;
}

function caseXml(suite: string, { name, seconds, outcome, details }: Case): Markup {
  const failed = outcome && outcome.element !== "skipped";
  const result =
    outcome &&
    xml`<${outcome.element} message="${printable(outcome.message)}">${failed ? details : ""}</${outcome.element}>`;
  const output = !failed && details ? xml`<system-out>${details}</system-out>` : "";
  return xml`
    <testcase classname="${printable(suite)}" name="${printable(name)}" time="${seconds.toFixed(3)}">${result}${output}</testcase>`;
}

function totals(cases: Case[]): Markup {
  const total = (element: string): number => cases.filter(({ outcome }) => outcome?.element === element).length;
  return xml`tests="${cases.length}" failures="${total("failure")}" errors="${total("error")}" skipped="${total("skipped")}"`;
}
