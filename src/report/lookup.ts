import { type Finding, isError } from "../rules/finding.ts";
import { handlerLabel, isHandlerLabel, jobKinds } from "../evidence/handler.ts";
import { breaksOf } from "../system/schema/breaks.ts";
import { count } from "../system/values.ts";
import type { FindingReport, PluginReport, Report, RunReport, ToolReport } from "./schema.ts";

/** A report leaves an empty list out. */
export function unlessEmpty<Item>(items: Item[]): Item[] | undefined {
  return items.length > 0 ? items : undefined;
}

export function pluginIn(run: RunReport | undefined, id: string): PluginReport | undefined {
  return run?.plugins.find((plugin) => plugin.id === id);
}

/** A plugin's tools, and then its handlers, which every format shows as tools with names such as `command weather`. */
export function rowsOf(plugin: PluginReport | undefined): ToolReport[] {
  const handlers = (plugin?.handlers ?? []).map(({ kind, name, verdict, note, skipped, standIn }) => ({
    name: handlerLabel({ kind, name }),
    verdict,
    note,
    skipped,
    standIn: jobKinds.includes(kind) ? standIn : undefined,
  }));
  return [...(plugin?.tools ?? []), ...handlers];
}

/** The name of the row that a finding concerns, if it concerns one. */
export function rowOf({ tool, handler }: Pick<Finding, "tool" | "handler">): string | undefined {
  return handler ? handlerLabel(handler) : tool;
}

/** Such as "3 tools" or "2 tools and 1 handler". */
export function countRows(names: string[]): string {
  const handlers = names.filter(isHandlerLabel).length;
  const tools = names.length - handlers;
  return [tools > 0 || handlers === 0 ? count(tools, "tool") : [], handlers > 0 ? count(handlers, "handler") : []]
    .flat()
    .join(" and ");
}

export function toolIn(plugin: PluginReport | undefined, name: string): ToolReport | undefined {
  return rowsOf(plugin).find((row) => row.name === name);
}

/** The findings of one row, or with no name those that concern the whole plugin. */
export function findingsOf(plugin: PluginReport | undefined, name?: string): FindingReport[] {
  return plugin?.findings.filter((found) => rowOf(found) === name) ?? [];
}

/** Why a tool is broken or gone: its own errors, or else those of its whole plugin. */
export function errorsBehind(plugin: PluginReport | undefined, name: string): FindingReport[] {
  const own = findingsOf(plugin, name).filter(isError);
  return own.length > 0 ? own : findingsOf(plugin).filter(isError);
}

/** Nothing can be compared with a release on which the kit could not run. */
export function wasChecked({ checked }: RunReport): boolean {
  return checked !== false;
}

/** Runs on different hosts have only MCP servers in common. */
export function comparesReleases({ runs }: Pick<Report, "runs">): boolean {
  const servers = runs.flatMap(({ plugins }) => plugins.flatMap(({ id, kind }) => (kind === "mcp" ? id : [])));
  return [runs.map(({ host }) => host.name), servers].some((names) => new Set(names).size < names.length);
}

/** How a tool's schema breaks its earlier callers. What the model was shown counts where both runs looked at it alike. */
export function breaksBetween(
  was: ToolReport | undefined,
  now: ToolReport | undefined,
  runs: (RunReport | undefined)[],
): string[] {
  const isAlike = runs[0]?.forms?.[0] === runs[1]?.forms?.[0] && [was, now].every((tool) => tool?.calls?.length);
  const [before, after] = [was, now].map((tool) => (isAlike ? tool?.offeredSchema : undefined) ?? tool?.schema);
  return breaksOf(before, after);
}

/** The run as far as it concerns some tools. A plugin that did not load may have them, and so stays. */
export function narrowedTo(names: string[] | undefined, run: RunReport): RunReport {
  if (!names) return run;
  const plugins = run.plugins.flatMap((plugin) => {
    const tools = plugin.tools.filter(
      ({ name, offeredAs = name }) => names.includes(name) || names.includes(offeredAs),
    );
    const general = findingsOf(plugin).filter(isError);
    const findings = [...general, ...tools.flatMap(({ name }) => findingsOf(plugin, name))];
    const isConcerned = tools.length > 0 || (plugin.tools.length === 0 && general.length > 0);
    return isConcerned ? { ...plugin, tools, handlers: undefined, findings } : [];
  });
  return { ...run, plugins };
}
