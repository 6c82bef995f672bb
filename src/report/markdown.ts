import { shorten, unique } from "../system/values.ts";
import { causesOf } from "./causes.ts";
import { type Change, changesOf } from "./changes.ts";
import { baselineOf, basesOf, caveatsOf, problemsOf, unprovenOf } from "./notes.ts";
import { describeRequest } from "./proof.ts";
import type { Report } from "./schema.ts";
import { summaryLine } from "./summary.ts";
import { agentTables, condensed, releaseTable, type Table } from "./tables.ts";
import { type Entry, listed, type Notice, printable, subjectLabel, subjectOf, type Tone, withRemarks } from "./text.ts";

/** GitHub drops a step summary of more than 1 MiB. The margin is for the note on the cut. */
const MAX_BYTES = 1_000_000;
const MAX_TEXT_LENGTH = 20_000;
const MAX_TABLE_ROWS = 200;
const MAX_LISTED_NAMES = 100;
const MAX_LISTED_REQUESTS = 3;

const icons: Record<Tone, string> = { good: "✅", warning: "⚠️", bad: "❌", quiet: "➖" };

/** A GitHub step summary. The least important part comes last, since the end is cut if it is too long. */
export function renderMarkdown(report: Report): string {
  const blocks = [
    [`## ${iconed(report.ok ? "good" : "bad", `dispatch-probe ${report.ok ? "passed" : "failed"}`)}`],
    ...changesOf(report).map(changeLines),
    [escape(summaryLine(report))],
    ...caveatsOf(report).map(({ tone, text }) => [iconed(tone, text)]),
    section("Problems", problemsOf(report).flatMap(noticeLines)),
    section("Baseline", baselineOf(report).flatMap(noticeLines)),
    section("Findings", causesOf(report).flatMap(entryLines)),
    section("Refused and unprobed", unprovenOf(report).flatMap(entryLines)),
    section("How far the tools got", basesOf(report, MAX_LISTED_NAMES).flatMap(noticeLines)),
    ...[releaseTable(report), ...agentTables(report)].map(tableLines),
    section("Requests", requestLines(report)),
  ];
  return withinLimit(blocks.flatMap((block) => (block.length > 0 ? [...block, ""] : [])));
}

function section(title: string, lines: string[]): string[] {
  return lines.length > 0 ? [`### ${escape(title)}`, "", ...lines] : [];
}

function changeLines({ kind, tone, headline, causes }: Change): string[] {
  const lines = causes.flatMap(({ cause, summary, plugins }) => [
    `- ${kind === "regained" ? "no longer " : ""}**${escape(cause)}**: ${summary}`,
    ...plugins.map(({ id, tools }) => item(`${id}: ${listed(tools, MAX_LISTED_NAMES)}`)),
  ]);
  return [`### ${iconed(tone, headline)}`, "", ...lines];
}

function entryLines(entry: Entry & { changes?: string[] }): string[] {
  const { tone, label, remarks, tools, explanation, changes = [] } = entry;
  const title = `- ${iconed(tone, subjectOf(entry))} ${withRemarks(`**${label}**`, remarks.map(escape))}`;
  // Each line starts with its sign, so none can end the fence.
  const diff = changes.length > 0 ? ["```diff", ...changes.map(printable), "```"].map((line) => `    ${line}`) : [];
  const lines = explanation.filter((line) => !changes.includes(line)).map(item);
  return [
    title,
    ...(tools.length > 1 ? [item(listed(tools, MAX_LISTED_NAMES))] : []),
    ...lines.toSpliced(1, 0, ...diff),
  ];
}

function noticeLines({ tone, text, lines = [] }: Notice): string[] {
  return [`- ${iconed(tone, text)}`, ...lines.map(item)];
}

function requestLines({ runs }: Report): string[] {
  const lines = runs
    .flatMap(({ plugins }) => plugins)
    .flatMap(({ id, tools }) =>
      tools.flatMap(({ name, requests = [] }) =>
        requests.length > 0
          ? `${subjectLabel(id, name)}: ${listed(requests.map(describeRequest), MAX_LISTED_REQUESTS)}`
          : [],
      ),
    );
  return unique(lines).map((line) => `- ${escape(line)}`);
}

function tableLines(table: Table): string[] {
  const { title, columns, rows } = condensed(table, MAX_TABLE_ROWS);
  const head = ["Plugin", "Tool", ...columns.map(escape)];
  const body = rows.map(({ plugin, tool, cells }) => [
    escape(plugin),
    escape(tool),
    ...cells.map(({ tone, text }) => iconed(tone, text)),
  ]);
  const lines = [head, head.map(() => "---"), ...body].map((cells) => `| ${cells.join(" | ")} |`);
  return section(title, rows.length > 0 ? lines : []);
}

function item(text: string): string {
  return `  - ${escape(text)}`;
}

function iconed(tone: Tone, text: string): string {
  return `${icons[tone]} ${escape(text)}`;
}

/** Escapes inline markup, what starts a block, and what GitHub turns into links, emoji or formulas. */
function escape(text: string): string {
  return printable(shorten(text, MAX_TEXT_LENGTH))
    .trim()
    .replaceAll(/[\\`*[\]<>|~&$#@]|(?<![a-z\d])_|_(?![a-z\d])|:(?=\S)|(?<=www)\.|^[-+=]|(?<=^\d+)[.)]/gi, "\\$&");
}

function withinLimit(lines: string[]): string {
  let bytes = 0;
  const kept = lines.filter((line) => (bytes += Buffer.byteLength(line) + 1) <= MAX_BYTES);
  const note = ["", "This summary was cut to fit GitHub's limit. The whole is in report.html.", ""];
  return [...kept, ...(kept.length < lines.length ? note : [])].join("\n");
}
