import { posix } from "node:path";
import { severityOf } from "../rules/table/index.ts";
import { summaries } from "../wording/summaries.ts";
import { digestOf } from "../system/digest.ts";
import { type Group, groupBy } from "../system/group-by.ts";
import { packageFacts } from "../system/package.ts";
import { type JsonObject, mapValues } from "../system/values.ts";
import { remarksOn } from "./causes.ts";
import { isFailure, otherFailures } from "./failures.ts";
import { rowOf } from "./lookup.ts";
import type { FindingReport, Report, RunReport } from "./schema.ts";
import { printable, releasesLabel, subjectLabel, withRemarks } from "./text.ts";

const rules = {
  ...mapValues(summaries, (summary, code) => ({ severity: severityOf(code), summary })),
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
  rule: string;
  level: (typeof WORST_FIRST)[number];
  plugin: string;
  tool: string | undefined;
  text: string;
  known?: boolean;
  location?: Location;
}

/**
 * SARIF 2.1.0, with a run for each host. Code scanning closes an alert when a later upload of the same category lacks
 * it, so the category names no release.
 */
export function renderSarif(report: Report): string {
  const hosts = groupBy(report.runs, ({ host }) => host.name);
  const isWhole = report.complete && !report.part && !report.problems?.length && hosts.length > 0;
  const runs = isWhole ? hosts.map((releases) => wholeRun(report, releases)) : [partialRun(report, hosts)];
  const log = { $schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs };
  return `${JSON.stringify(log, null, 2)}\n`;
}

function wholeRun(report: Report, releases: Group<RunReport>): JsonObject {
  return {
    tool: sarifTool(),
    invocations: [{ executionSuccessful: true }],
    automationDetails: { id: posix.join("dispatch-probe", releases[0].host.name, report.project ?? "", "/") },
    results: resultsAcross(report, releases).flatMap((same) => same.map((each, at) => sarifResult(each, at, report))),
  };
}

/**
 * GitHub does not promise to ignore a failed invocation, so a run that saw less than the whole gets another category.
 * No whole run could close an alert there, so its findings are notifications.
 */
function partialRun(report: Report, hosts: RunReport[][]): JsonObject {
  const { ok, problems = [], project } = report;
  const results = hosts.flatMap((releases) => resultsAcross(report, releases).flat());
  const notifications = [
    ...problems.map((problem) => ({ level: "error", message: sarifMessage(problem) })),
    ...results.map((result) => ({ associatedRule: { id: result.rule }, ...sarifRemark(result, project) })),
  ];
  return {
    tool: sarifTool(),
    invocations: [{ executionSuccessful: ok, toolExecutionNotifications: notifications }],
    automationDetails: { id: posix.join("dispatch-probe-partial", project ?? "", "/") },
    results: [],
  };
}

function sarifTool(): JsonObject {
  const descriptors = Object.entries(rules).map(([id, { severity, summary }]) => ({
    id,
    shortDescription: { text: summary },
    fullDescription: { text: `${summary}. dispatch-probe found this by checking the plugin against a real host.` },
    help: { text: helpOn(id) },
    defaultConfiguration: { level: severity },
  }));
  return { driver: { name: packageFacts.name, version: packageFacts.version, rules: descriptors } };
}

function helpOn(rule: string): string {
  const folder = `node_modules/${packageFacts.name}/docs`;
  return rule in summaries
    ? `The alert's message gives the fix. The section "${rule}" of ${folder}/findings.md explains the causes.`
    : `The alert's message says how far the tool got. ${folder}/reports.md explains --baseline and --strict.`;
}

/** Grouped by their identity. A fault that several releases have is told as on the one where it is worst. */
function resultsAcross(report: Report, releases: RunReport[]): Result[][] {
  const all = releases.flatMap((run) => resultsOf(report, run).map((result) => ({ ...result, run })));
  return groupBy(all, identityOf).map((same) => {
    const worst = WORST_FIRST.map((level) => same.findLast((each) => each.level === level)).find(Boolean);
    return same
      .filter(({ run }) => run === worst?.run)
      .map((result) => ({ ...result, text: withRemarks(result.text, releasesLabel(report, same)) }));
  });
}

function resultsOf(report: Report, run: RunReport): Result[] {
  const findings = run.plugins.flatMap(({ id, findings: own }) =>
    own.map((found): Result => ({
      rule: found.code,
      level: found.known ? "note" : isFailure(found, report) ? "error" : "warning",
      plugin: id,
      tool: rowOf(found),
      text: [
        withRemarks(found.message, remarksOn(found, run, id)),
        found.changes?.join("; ") ?? [],
        `Fix: ${found.fix}`,
      ]
        .flat()
        .join(" "),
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

function identityOf({ plugin, tool, rule }: Result): unknown[] {
  return [plugin, tool, rule];
}

function sarifResult(result: Result, occurrence: number, { baseline, project }: Report): JsonObject {
  return {
    ruleId: result.rule,
    ruleIndex: Object.keys(rules).indexOf(result.rule),
    ...sarifRemark(result, project),
    // Code scanning reads no other fingerprint. Left to the upload step, it is the line's, which many findings share.
    partialFingerprints: { primaryLocationLineHash: `${digestOf(identityOf(result))}:${occurrence + 1}` },
    baselineState: baseline && (result.known ? "unchanged" : "new"),
  };
}

function sarifRemark({ level, plugin, tool, text, location }: Result, project: string | undefined): JsonObject {
  const { file, line } = inRepository(location ?? PROJECT_LOCATION, project);
  return {
    level,
    message: sarifMessage(`${subjectLabel(plugin, tool)}: ${text}`),
    locations: [{ physicalLocation: { artifactLocation: { uri: uriOf(file) }, region: { startLine: line ?? 1 } } }],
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
