import { labelOf } from "../evidence/host.ts";
import { type Finding, stageNames, type Stages, type Verdict } from "../rules/finding.ts";
import { unique } from "../system/values.ts";
import { countRows, rowOf } from "./lookup.ts";
import type { Report, RunReport } from "./schema.ts";

/** What something means to the reader. Each format has a colour for it. */
export type Tone = "good" | "warning" | "bad" | "quiet";

export interface Notice {
  tone: Tone;
  text: string;
  /** What stands beneath it. */
  lines?: string[];
}

/** What is said once for some rows of a plugin: a finding, or why they were refused or unprobed. */
export interface Entry {
  plugin: string;
  /** Empty if it concerns the whole plugin. */
  tools: string[];
  /** A code or a verdict. */
  label: string;
  tone: Tone;
  /** Where it occurs, unless that is everywhere, and whether the baseline has it. */
  remarks: string[];
  explanation: string[];
}

export const marks: Record<Tone, string> = { good: "✓", warning: "!", bad: "✗", quiet: "·" };

export const verdictTones: Record<Verdict, Tone> = {
  dispatched: "good",
  refused: "warning",
  broken: "bad",
  unprobed: "quiet",
};

/** Spells out what would steer a terminal, reorder text or be illegal in XML. Line feeds and tabs stay. */
export function visible(text: string): string {
  return text.replaceAll(/(?![\n\t])[\p{Cc}\p{Cs}\u2028-\u202E\u2066-\u2069\uFFFE\uFFFF]/gu, spelled);
}

/** One line in which control characters are visible, so that a plugin's text cannot steer the terminal. */
export function printable(text: string): string {
  const oneLine = text.replaceAll(/\s+/g, (space) => (/[\r\n]/.test(space) ? " " : space));
  return visible(oneLine).replaceAll("\t", spelled);
}

export function listed(names: string[], limit: number): string {
  return `${names.slice(0, limit).join(", ")}${names.length > limit ? ` and ${names.length - limit} more` : ""}`;
}

export function hostLabel(host: RunReport["host"]): string {
  return host.name === "app" ? "the app" : labelOf(host);
}

/** The version alone, unless the report has several hosts. */
export function releaseLabel({ runs }: Pick<Report, "runs">, { host }: RunReport): string {
  return runs.every((run) => run.host.name === host.name && host.version) ? host.version : hostLabel(host);
}

/** A remark that names the releases on which something was seen, or none if the report is about one release anyway. */
export function releasesLabel(report: Report, seen: { run: RunReport }[]): string[] {
  return report.runs.length > 1 ? [`on ${unique(seen.map(({ run }) => releaseLabel(report, run))).join(", ")}`] : [];
}

export function withRemarks(text: string, remarks: string[]): string {
  return remarks.length > 0 ? `${text} (${remarks.join("; ")})` : text;
}

export function subjectLabel(plugin: string, tool: string | undefined): string {
  return tool === undefined ? plugin : `${plugin} › ${tool}`;
}

/** The plugin, with its tool or the number of its tools. */
export function subjectOf({ plugin, tools }: Entry): string {
  return subjectLabel(plugin, tools.length > 1 ? countRows(tools) : tools[0]);
}

export function stageMark(reached: boolean | null): string {
  return reached === null ? "?" : marks[reached ? "good" : "bad"];
}

export function stagesLine(stages: Stages): string {
  return stageNames.map((name) => `${name} ${stageMark(stages[name])}`).join("  ");
}

export function findingLines(plugin: string, found: Finding): string[] {
  const mark = marks[found.severity === "error" ? "bad" : "warning"];
  const title = `${mark} ${subjectLabel(plugin, rowOf(found))}  ${found.code}`;
  return [title, ...explanationLines(found).map((line) => `  ${line}`)].map(printable);
}

export function explanationLines({ message, stages, fix, changes = [] }: Omit<Finding, "code" | "severity">): string[] {
  return [message, ...changes, ...(explains(stages) ? [stagesLine(stages)] : []), `Fix: ${fix}`];
}

/** Stages show where a call stopped. A row of ticks beside a fault would only suggest that all is well. */
export function explains(stages: Stages | undefined): stages is Stages {
  return stages !== undefined && !Object.values(stages).every(Boolean);
}

function spelled(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}
