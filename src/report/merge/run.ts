import { unique } from "../../system/values.ts";
import type { Group } from "../group-by.ts";
import { findingsOf, pluginIn, wasChecked } from "../lookup.ts";
import type { PluginReport, Report, RunReport } from "../schema.ts";
import { isUnclaimed, type Suite } from "./parts.ts";
import { mergeFindings, mergeTool, type Sighting } from "./tool.ts";

interface Source {
  report: Report;
  run: RunReport;
}

export function mergeRun(sources: Group<Source>, suite: Suite): RunReport {
  const runs = sources.map(({ run }) => run);
  const ids = unique([...suite.plugins, ...runs.flatMap(({ plugins }) => plugins)].map(({ id }) => id));
  const forms = unique(runs.flatMap((run) => run.forms ?? []));
  const driftChecks = runs.flatMap(({ driftChecked }) => driftChecked ?? []);
  const caveats = unique(runs.flatMap((run) => run.caveats ?? []));
  return {
    host: { ...sources[0].run.host, version: unique(runs.map(({ host }) => host.version)).join(" and ") },
    forms: forms.length > 0 ? forms : undefined,
    checked: runs.some(wasChecked) ? undefined : false,
    driftChecked: driftChecks.length > 0 ? driftChecks.every(Boolean) : undefined,
    plugins: ids.map((id) => mergePlugin(id, sources, suite)),
    caveats: caveats.length > 0 ? caveats : undefined,
    agents: runs.find(({ agents }) => agents)?.agents,
  };
}

function mergePlugin(id: string, sources: Source[], suite: Suite): PluginReport {
  const sightings = sources.flatMap((source) => sightingOf(id, source) ?? []);
  const plugins = sightings.map(({ plugin }) => plugin);
  const names = unique([
    ...plugins.flatMap(({ tools }) => tools.map(({ name }) => name)),
    ...(suite.plugins.find((plugin) => plugin.id === id)?.tools ?? []),
  ]);
  const merged = names.map((name) => mergeTool(name, sightings, isUnclaimed(suite, id)));
  const proven = merged.some(({ tool }) => tool.verdict === "dispatched");
  const general = mergeFindings(plugins.flatMap((plugin) => findingsOf(plugin)));
  return {
    id,
    tools: merged.map(({ tool }) => tool),
    findings: [
      ...general.filter(({ code }) => !(proven && code === "nothing-proven")),
      ...merged.flatMap(({ findings }) => findings),
    ],
    log: unique(plugins.flatMap(({ log }) => log ?? [])),
  };
}

function sightingOf(id: string, { report: { part, complete }, run }: Source): Sighting | undefined {
  const plugin = pluginIn(run, id);
  const runForms = run.forms ?? [];
  const claimants = part?.suite.projects.filter(
    ({ name, plugins }) => part.projects.includes(name) && plugins.includes(id),
  );
  const forms = claimants?.flatMap(({ form }) => form ?? runForms) ?? runForms;
  const coverageJudged = complete && !part?.shard && claimants?.length !== 0;
  const strictParameters = part?.strictParameters === true;
  return plugin && { plugin, forms, coverageJudged, isPart: part !== undefined, strictParameters };
}
