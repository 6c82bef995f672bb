import { causesOf } from "./causes.ts";
import { type Change, changesOf } from "./changes.ts";
import { groupBy } from "../system/group-by.ts";
import { hasPassed } from "./failures.ts";
import { comparesReleases, countRows, pluginIn, rowsOf } from "./lookup.ts";
import { baselineOf, basesOf, caveatsOf, problemsOf, unprovenOf } from "./notes.ts";
import type { Report } from "./schema.ts";
import { agentTables, condensed, releaseTable, type Table, withFootnotes } from "./tables.ts";
import { aligned, type Block, type Line, marked, nameLines, print } from "./terminal/lines.ts";
import { type Entry, type Notice, subjectOf, withRemarks } from "./text.ts";

export { summaryLine } from "./summary.ts";

const MAX_TABLE_ROWS = 60;
const MAX_TABLE_WIDTH = 100;
const MAX_REGRESSIONS = 40;
const MAX_RESERVED_NAMES = 3;
/** For one plugin and one code or verdict. */
const MAX_EXPLANATIONS = 10;

/** All that a run of `check` prints, but for the last line. */
export function renderTerminal(report: Report, { color = false }: { color?: boolean } = {}): string {
  const tables = [...(comparesReleases(report) ? [releaseTable(report)] : []), ...agentTables(report)];
  return print(
    [
      ...changesOf(report).map(changeBlock),
      ...tables.map(tableBlock),
      ...findingBlocks(report),
      entryBlocks(unprovenOf(report)).flat(),
      basesOf(report, MAX_RESERVED_NAMES).flatMap(noticeBlock),
      healthyBlock(report),
      caveatsOf(report).flatMap(noticeBlock),
      baselineOf(report, MAX_REGRESSIONS).flatMap(noticeBlock),
    ],
    color,
  );
}

/** Problems, findings and skipped tools. It is empty if there are none. */
export function renderFindings(report: Report): string {
  const skips = unprovenOf(report, ({ skipped }) => skipped === true);
  return print([...findingBlocks(report), entryBlocks(skips).flat()], false);
}

function changeBlock({ kind, tone, headline, causes }: Change): Block {
  const causeLines = causes.flatMap(({ cause, summary, plugins }): Line[] => {
    const width = Math.max(...plugins.map(({ id }) => id.length));
    return [
      [kind === "regained" ? "  no longer " : "  ", { text: cause, style: "bold" }, `: ${summary}`],
      ...plugins.flatMap(({ id, tools }) => nameLines(`    ${id.padEnd(width)}  `, tools)),
    ];
  });
  return [[{ text: headline, style: tone }], ...causeLines];
}

function tableBlock(table: Table): Block {
  const whole = condensed(table, MAX_TABLE_ROWS);
  const widthOf = (texts: string[]): number => Math.max(...texts.map(({ length }) => length)) + 4;
  const width = [
    whole.rows.map(({ plugin, tool }) => plugin + tool),
    ...whole.columns.map((name, index) => [name, ...whole.rows.map(({ cells }) => cells[index]?.text ?? "")]),
  ].reduce((sum, texts) => sum + widthOf(texts), 0);
  const { title, columns, rows, footnotes = [] } = width > MAX_TABLE_WIDTH ? withFootnotes(whole) : whole;
  if (rows.length === 0) return [];
  const head = ["plugin", "tool", ...columns].map((text) => ({ text, style: "quiet" as const }));
  const body = rows.map(({ plugin, tool, cells }, index) => [
    { text: plugin === rows[index - 1]?.plugin ? "" : plugin },
    { text: tool },
    ...cells.map(({ tone, text }) => marked(tone, text)),
  ]);
  return [
    [{ text: title, style: "bold" }],
    ...aligned([head, ...body]).map((line) => ["  ", ...line]),
    ...footnotes.map((text) => [`  ${text}`]),
  ];
}

function findingBlocks(report: Report): Block[] {
  return [...problemsOf(report).map(noticeBlock), ...entryBlocks(causesOf(report))];
}

function entryBlocks(entries: Entry[]): Block[] {
  return groupBy(entries, ({ plugin, label, tone }) => [plugin, label, tone]).flatMap((same) => [
    ...same.slice(0, MAX_EXPLANATIONS).map(entryBlock),
    overflowBlock(same.slice(MAX_EXPLANATIONS)),
  ]);
}

function entryBlock(entry: Entry): Block {
  const { tone, label, remarks, tools, explanation } = entry;
  return [
    [marked(tone, subjectOf(entry)), "  ", { text: withRemarks(label, remarks), style: "bold" }],
    ...(tools.length > 1 ? nameLines("  ", tools) : []),
    ...explanation.map((line) => [`  ${line}`]),
  ];
}

function overflowBlock(rest: Entry[]): Block {
  if (!rest[0]) return [];
  const { tone, plugin, label } = rest[0];
  const tools = rest.flatMap((entry) => entry.tools);
  const title = [marked(tone, plugin), `  ${label}: ${rest.length} more, explained in report.html`];
  return [title, ...nameLines("  ", tools)];
}

function noticeBlock({ tone, text, lines = [] }: Notice): Block {
  return [[marked(tone, text)], ...lines.map((line) => [`  ${line}`])];
}

function healthyBlock(report: Report): Block {
  const { runs } = report;
  const plugins = runs.flatMap((run) => run.plugins);
  const releasesWith = (id: string): number => {
    const host = runs.find((run) => pluginIn(run, id))?.host.name;
    return runs.filter((run) => run.host.name === host).length;
  };
  const healthy = groupBy(plugins, ({ id }) => id).filter(
    (same) =>
      same.length === releasesWith(same[0].id) &&
      same.every(
        (plugin) =>
          plugin.findings.length === 0 &&
          rowsOf(plugin).length === rowsOf(same[0]).length &&
          rowsOf(plugin).every((row) => hasPassed(row, report)),
      ),
  );
  return aligned(
    healthy.map(([plugin]) => {
      const names = rowsOf(plugin).map(({ name }) => name);
      return names.length > 0
        ? [marked("good", plugin.id), { text: `${countRows(names)} dispatched` }]
        : [marked("quiet", plugin.id), { text: "has no tools" }];
    }),
  );
}
