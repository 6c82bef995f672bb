import { codes } from "../diagnosis/codes.ts";
import { digestOf } from "../system/digest.ts";
import { packageFacts } from "../system/package.ts";
import type { JsonObject } from "../system/values.ts";
import { remarksOn } from "./causes.ts";
import { isFailure, otherFailures } from "./failures.ts";
import { rowOf } from "./lookup.ts";
import type { FindingReport, Report, RunReport } from "./schema.ts";
import { printable, subjectLabel, withRemarks } from "./text.ts";

const rules = {
  ...codes,
  "baseline-regression": {
    severity: "error",
    summary: "A verdict is worse than in the baseline, or a tool has vanished",
  },
  "unproven-tool": {
    severity: "error",
    summary: "A tool was not dispatched in every form with no stand-in, which fails under --strict",
  },
} as const;

/** GitHub rejects a result with no location. */
const PROJECT_LOCATION = { file: "package.json" };

interface Result {
  rule: keyof typeof rules;
  level: "error" | "warning" | "note";
  plugin: string;
  tool: string | undefined;
  text: string;
  known?: boolean;
  location?: FindingReport["location"];
}

/** SARIF 2.1.0, with a run for each release. */
export function renderSarif(report: Report): string {
  const runs = report.runs.map((run) => ({
    ...sarifRun(report),
    // The category under which code scanning keeps the alerts of releases apart.
    automationDetails: { id: `dispatch-probe/${run.host.name}-${run.host.version}/` },
    results: resultsOf(report, run).map((result) => sarifResult(result, report)),
  }));
  const log = {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: runs.length > 0 ? runs : [{ ...sarifRun(report), results: [] }],
  };
  return `${JSON.stringify(log, null, 2)}\n`;
}

function sarifRun({ problems = [] }: Report): JsonObject {
  const descriptors = Object.entries(rules).map(([id, { severity, summary }]) => ({
    id,
    shortDescription: { text: summary },
    defaultConfiguration: { level: severity },
  }));
  const notifications = problems.map((problem) => ({ level: "error", message: sarifMessage(problem) }));
  return {
    tool: { driver: { name: packageFacts.name, version: packageFacts.version, rules: descriptors } },
    invocations: [{ executionSuccessful: problems.length === 0, toolExecutionNotifications: notifications }],
  };
}

function resultsOf(report: Report, run: RunReport): Result[] {
  const findings = run.plugins.flatMap(({ id, findings: own }) =>
    own.map((found): Result => ({
      rule: found.code,
      level: found.known ? "note" : isFailure(found, report.strict) ? "error" : "warning",
      plugin: id,
      tool: rowOf(found),
      text: `${withRemarks(found.message, remarksOn(found, run))} Fix: ${found.fix}`,
      known: found.known,
      location: found.location,
    })),
  );
  const others = otherFailures(report, run).map(({ plugin, tool, message }): Result => ({
    rule: report.baseline ? "baseline-regression" : "unproven-tool",
    level: "error",
    plugin,
    tool,
    text: message,
  }));
  return [...findings, ...others];
}

function sarifResult({ rule, level, plugin, tool, text, known, location }: Result, { baseline }: Report): JsonObject {
  const { file, line }: NonNullable<Result["location"]> = location ?? PROJECT_LOCATION;
  return {
    ruleId: rule,
    ruleIndex: Object.keys(rules).indexOf(rule),
    level,
    message: sarifMessage(`${subjectLabel(plugin, tool)}: ${text}`),
    locations: [{ physicalLocation: { artifactLocation: { uri: uriOf(file) }, region: { startLine: line ?? 1 } } }],
    partialFingerprints: { "dispatchProbe/v1": digestOf([plugin, tool, rule]) },
    baselineState: baseline && (known ? "unchanged" : "new"),
  };
}

/** In a SARIF message, braces mark placeholders and [text](target) is a link. */
function sarifMessage(text: string): { text: string } {
  const literal = printable(text).replaceAll(/[{}]/g, "$&$&");
  return { text: literal.includes("](") ? literal.replaceAll(/[\\[\]]/g, "\\$&") : literal };
}

function uriOf(file: string): string {
  // Half a surrogate pair would make the encoder throw.
  return file
    .replaceAll(/\p{Cs}/gu, "\uFFFD")
    .split("/")
    .map(encodeURIComponent)
    .join("/");
}
