import { basename } from "node:path";
import type { StartedProcess } from "../../system/processes.ts";
import { unique } from "../../system/values.ts";
import type { StagedPlugin } from "./plugins/stage.ts";

/** Lines in which the host speaks of plugins, kept even when a plugin floods the log. */
export const PLUGIN_DIAGNOSTICS =
  /\bplugin (tool|must|id|register|requires|manifest|export)|failed (to load|during \w+)|\bplugins\.(entries|allow|load)|quarantined|\bplugin=|plugin skill|Skipping invalid skill|handler from \S+ failed: timed out/;

/** A load error that an install or a build beside the run causes, and the plugin does not. */
export const FILES_CHANGED = /Plugin source changed while preparing/;

/** A plugin's own lines stand in the same log, so only the host's whole form counts: with the entry file, or its tag. */
const LOAD_ERROR =
  /^\[\w+\] \S+ failed (to load|during \w+) from .*?\.[cm]?[jt]s: |(failed (to load|during \w+)|missing register|must be synchronous|returned a promise).* \(plugin=/;

const MAX_LINES = 20;

export function logOf({ output }: StartedProcess): string[] {
  const recent = output.lines();
  return [...[...output.notable].filter((line) => !recent.includes(line)), ...recent];
}

/** As many of a plugin's lines as a report shows. */
export function linesAbout(staged: StagedPlugin, log: string[]): string[] {
  return allLinesAbout(staged, log).slice(0, MAX_LINES);
}

/** The lines that name a plugin, without their time stamps. */
export function allLinesAbout({ source, root, earlierLog }: StagedPlugin, log: string[]): string[] {
  const id = source.id.replaceAll(/[^\w-]/g, "\\$&");
  const naming = new RegExp(
    `/${basename(root)}/|\\(${id}\\)|plugin[ =]"?${id}(?![\\w-])|entries\\.${id}(?![\\w-])|\\[(plugins|gateway)\\] \\[?${id}[\\]: ]|: ${id}( \\(|$)|handler from ${id} `,
  );
  return unique(
    log
      // The host names the owner of a taken name in a line that it tags with the other plugin.
      .filter((line) => (/ \(plugin=([^,)]+)/.exec(line)?.[1] ?? source.id) === source.id)
      .filter((line) => naming.test(line) && !earlierLog?.has(line) && !line.includes("http server listening"))
      .map((line) => line.replace(/^\S*\d\d:\d\d:\d\d\S* /, "")),
  );
}

export function withOwnPaths(text: string, { source, folder }: StagedPlugin): string {
  return text
    .replaceAll(folder, source.shownAs)
    .replaceAll(
      /(?:file:\/\/)?\/[^\s'"]*\/plugin-captures\/[^\s'"]*?\/package-\d+\/(?:node_modules\/(?:@[^/]+\/)?[^/\s'"]+)?/g,
      () => source.shownAs,
    )
    .replaceAll(/(?:file:\/\/)?\/[^\s'"]*\/plugin-captures\/[^\s'"]*?\/node_modules\//g, "")
    .replaceAll(/\.tapped(?=\.[cm]?[jt]s)/g, "");
}

/** The error with which the host gave a plugin up, if it did. */
export function loadErrorIn(lines: string[]): string | undefined {
  const line = lines.find((each) => LOAD_ERROR.test(each));
  return line?.replace(/^\[\w+\] /, "").replace(/^.*? failed (to load|during \w+) from .*?\.[cm]?[jt]s: /, "");
}

/** Whether the host names the plugin among those that it has started with. */
export function hasStartedWith(id: string, log: string[]): boolean {
  return log.some((line) => /http server listening \(\d+ plugins?: ([^;)]*)/.exec(line)?.[1]?.split(", ").includes(id));
}

/** The tools whose names the host found taken. A plugin whose id is a tool's name loses them all. */
export function takenNamesIn(lines: string[], tools: string[]): string[] {
  if (lines.some((line) => line.includes("plugin id conflicts with core tool name"))) return tools;
  return tools.filter((tool) =>
    lines.some((line) => line.includes("plugin tool name conflict") && line.endsWith(`): ${tool}`)),
  );
}

export function isToolComplaint(line: string): boolean {
  return /\bplugin (tool|must)\b|\bquarantined\b/.test(line);
}

/** The host fails a turn, without asking the model, if an allow list leaves its agent no tool at all. */
export function saysNoToolsRemain(line: string): boolean {
  return line.includes("No callable tools remain");
}
