import { posix } from "node:path";
import { codes } from "../diagnosis/codes.ts";
import { digestOf } from "../system/digest.ts";
import { groupBy } from "../system/group-by.ts";
import { packageFacts } from "../system/package.ts";
import type { JsonObject } from "../system/values.ts";
import { remarksOn } from "./causes.ts";
import { isFailure, otherFailures } from "./failures.ts";
import { rowOf } from "./lookup.ts";
import type { FindingReport, Report, RunReport } from "./schema.ts";
import { printable, releasesLabel, subjectLabel, withRemarks } from "./text.ts";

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

const WORST_FIRST = ["error", "warning", "note"] as const;

type Location = NonNullable<FindingReport["location"]>;

interface Result {
  rule: keyof typeof rules;
  level: (typeof WORST_FIRST)[number];
  plugin: string;
  tool: string | undefined;
  text: string;
  known?: boolean;
  location?: Location;
}

/**
 * SARIF 2.1.0, with a run for each host. Code scanning closes an alert only on a later upload of the same category, so
 * the category names no release.
 */
export function renderSarif(report: Report): string {
  const runs = groupBy(report.runs, ({ host }) => host.name).map((releases) => ({
    ...sarifRun(report),
    automationDetails: { id: posix.join("dispatch-probe", releases[0].host.name, report.project ?? "", "/") },
    results: resultsAcross(report, releases).map((result) => sarifResult(result, report)),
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
    fullDescription: { text: `${summary}. dispatch-probe found this by checking the plugin against a real host.` },
    help: { text: helpOn(id) },
    defaultConfiguration: { level: severity },
  }));
  const notifications = problems.map((problem) => ({ level: "error", message: sarifMessage(problem) }));
  return {
    tool: { driver: { name: packageFacts.name, version: packageFacts.version, rules: descriptors } },
    invocations: [{ executionSuccessful: problems.length === 0, toolExecutionNotifications: notifications }],
  };
}

function helpOn(rule: string): string {
  const folder = `node_modules/${packageFacts.name}/docs`;
  return rule in codes
    ? `The alert's message gives the fix. The section "${rule}" of ${folder}/findings.md explains the causes.`
    : `The alert's message says how far the tool got. ${folder}/reports.md explains --baseline and --strict.`;
}

/** A fault that several releases have is told as on the one where it is worst. */
function resultsAcross(report: Report, releases: RunReport[]): Result[] {
  const all = releases.flatMap((run) => resultsOf(report, run).map((result) => ({ ...result, run })));
  return groupBy(all, ({ plugin, tool, rule }) => [plugin, tool, rule]).flatMap((same) => {
    const worst = WORST_FIRST.map((level) => same.findLast((each) => each.level === level)).find(Boolean);
    const remarks = releasesLabel(
      report,
      same.map(({ run }) => run),
    );
    return same
      .filter(({ run }) => run === worst?.run)
      .map((result) => ({ ...result, text: withRemarks(result.text, remarks) }));
  });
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

function sarifResult(
  { rule, level, plugin, tool, text, known, location }: Result,
  { baseline, project }: Report,
): JsonObject {
  const { file, line } = inRepository(location ?? PROJECT_LOCATION, project);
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

/** Code scanning reads a path from the repository's root, and can show no file outside it. */
function inRepository(location: Location, project: string | undefined): Location {
  if (project === undefined) return location;
  const file = posix.join(project, location.file);
  return file.startsWith("../") ? inRepository(PROJECT_LOCATION, project) : { ...location, file };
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
