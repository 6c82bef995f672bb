import { isError } from "../rules/finding.ts";
import { unique } from "../system/values.ts";
import { groupBy } from "../system/group-by.ts";
import { countRows, errorsBehind, findingsOf, pluginIn, rowsOf, toolIn } from "./lookup.ts";
import { reservationsOf } from "./proof.ts";
import type { AgentReport, PluginReport, Report } from "./schema.ts";
import { hostLabel, releaseLabel, releasesLabel, type Notice, verdictTones, withRemarks } from "./text.ts";

export interface Row {
  plugin: string;
  tool: string;
  cells: Notice[];
}

export interface Table {
  title: string;
  columns: string[];
  rows: Row[];
  footnotes?: string[];
}

/** Up to this many alike rows of a plugin are worth their names. */
const MAX_ALIKE_ROWS = 3;

export function releaseTable({ runs }: Report): Table {
  const tools = runs.flatMap(({ plugins }) =>
    plugins.flatMap((plugin) => rowsOf(plugin).map(({ name }) => ({ plugin: plugin.id, tool: name }))),
  );
  const title = runs.some(({ plugins }) => plugins.some(({ handlers }) => handlers)) ? "Tools and handlers" : "Tools";
  return {
    title:
      runs.length > 1
        ? `${title} by ${new Set(runs.map(({ host }) => host.name)).size > 1 ? "host" : "release"}`
        : title,
    columns: runs.map((run) => (runs.length > 1 ? releaseLabel({ runs }, run) : hostLabel(run.host))),
    rows: rowsFor(tools, (plugin, tool) => runs.map((run) => verdictCell(pluginIn(run, plugin), tool))),
  };
}

/** One for each release that was checked with an operator's config. */
export function agentTables(report: Report): Table[] {
  return report.runs.flatMap((run) => {
    const { agents = [] } = run;
    const rows = rowsFor(
      agents.flatMap(({ tools }) => tools),
      (plugin, tool) => agents.map((agent) => agentCell(agent, plugin, tool)),
    );
    const title = withRemarks("Tools by agent", releasesLabel(report, [{ run }]));
    return rows.length > 0 ? { title, columns: agents.map(({ id }) => id), rows } : [];
  });
}

/** In a table of more than `maxRows`, the tools of a plugin that fare alike become one row. */
export function condensed(table: Table, maxRows: number): Table {
  if (table.rows.length <= maxRows) return table;
  const rows = groupBy(table.rows, ({ plugin, cells }) => [plugin, cells]).flatMap((alike) =>
    alike.length > MAX_ALIKE_ROWS ? { ...alike[0], tool: `(${countRows(alike.map(({ tool }) => tool))})` } : alike,
  );
  return { ...table, rows };
}

/** A table whose long cells are cut to a number, and what each number stands for. */
export function withFootnotes(table: Table): Table {
  const reasonIn = ({ text }: Notice): string | undefined => /^hidden: (.*)/s.exec(text)?.[1];
  const reasons = unique(table.rows.flatMap(({ cells }) => cells.flatMap((cell) => reasonIn(cell) ?? [])));
  const shortened = (cell: Notice): Notice => {
    const reason = reasonIn(cell);
    return reason === undefined ? cell : { ...cell, text: `hidden ${reasons.indexOf(reason) + 1}` };
  };
  const rows = table.rows.map((row) => ({ ...row, cells: row.cells.map(shortened) }));
  return { ...table, rows, footnotes: reasons.map((reason, index) => `${index + 1}: ${reason}`) };
}

function rowsFor(tools: Omit<Row, "cells">[], cellsOf: (plugin: string, tool: string) => Notice[]): Row[] {
  return groupBy(tools, ({ plugin }) => plugin).flatMap((same) => {
    const [{ plugin }] = same;
    return unique(same.map(({ tool }) => tool)).map((tool) => ({ plugin, tool, cells: cellsOf(plugin, tool) }));
  });
}

function verdictCell(plugin: PluginReport | undefined, name: string): Notice {
  const tool = toolIn(plugin, name);
  if (!tool) return { tone: "quiet", text: "absent" };
  const errors = errorsBehind(plugin, name);
  if (tool.verdict === "broken" && errors.length > 0) {
    const text = unique(errors.map(({ code }) => code)).join(", ");
    return errors.every(({ known }) => known) ? { tone: "quiet", text: `${text} (known)` } : { tone: "bad", text };
  }
  const label = tool.skipped && tool.verdict === "unprobed" ? "skipped" : tool.verdict;
  const reservations = reservationsOf([tool]).map((each) => each.label);
  const warnings = findingsOf(plugin, name).filter((found) => !isError(found) && !found.known);
  const isWarned = tool.verdict === "dispatched" && warnings.length > 0;
  // Between hosts, what a server loses is the point of the table.
  if (isWarned && plugin?.kind === "mcp")
    return { tone: "warning", text: unique(warnings.map(({ code }) => code)).join(", ") };
  return { tone: isWarned ? "warning" : verdictTones[tool.verdict], text: withRemarks(label, reservations) };
}

function agentCell({ tools }: AgentReport, plugin: string, tool: string): Notice {
  const entry = tools.find((each) => each.plugin === plugin && each.tool === tool);
  if (!entry) return { tone: "quiet", text: "not checked" };
  if (entry.callable) return { tone: "good", text: "callable" };
  return { tone: "quiet", text: entry.hiddenBy ? `hidden: ${entry.hiddenBy}` : "hidden" };
}
