import { isError } from "../diagnosis/finding.ts";
import type { FindingReport, PluginReport, Report, RunReport, ToolReport } from "./schema.ts";

export function pluginIn(run: RunReport | undefined, id: string): PluginReport | undefined {
  return run?.plugins.find((plugin) => plugin.id === id);
}

export function toolIn(plugin: PluginReport | undefined, name: string): ToolReport | undefined {
  return plugin?.tools.find((tool) => tool.name === name);
}

/** The findings of one tool, or with no name those that concern the whole plugin. */
export function findingsOf(plugin: PluginReport | undefined, name?: string): FindingReport[] {
  return plugin?.findings.filter(({ tool }) => tool === name) ?? [];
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

/** Runs on different hosts have different plugins, so there is nothing to compare between them. */
export function comparesReleases({ runs }: Pick<Report, "runs">): boolean {
  return new Set(runs.map(({ host }) => host.name)).size < runs.length;
}
