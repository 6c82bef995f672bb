import { accountsOfParts, type PluginInPart } from "../../diagnosis/reported.ts";
import { judge } from "../../diagnosis/judge.ts";
import { type Group, groupBy } from "../../system/group-by.ts";
import { unique } from "../../system/values.ts";
import { reportFinding } from "../build.ts";
import { pluginIn, toolIn, wasChecked } from "../lookup.ts";
import type { PluginReport, Report, RunReport } from "../schema.ts";
import { factsInEarlierReport } from "./earlier.ts";
import { isUnclaimed, type Suite } from "./parts.ts";

interface Source {
  report: Report;
  run: RunReport;
}

export function mergeRun(sources: Group<Source>, suite: Suite): RunReport {
  const runs = sources.map(({ run }) => run);
  const ofHost = suite.plugins.filter(({ host }) => host === undefined || host === sources[0].run.host.name);
  const ids = unique([...ofHost, ...runs.flatMap(({ plugins }) => plugins)].map(({ id }) => id));
  const forms = unique(runs.flatMap((run) => run.forms ?? []));
  const driftChecks = runs.flatMap(({ driftChecked }) => driftChecked ?? []);
  const cutShort = unique(runs.flatMap((run) => run.cutShort ?? []));
  const caveats = unique(runs.flatMap((run) => run.caveats ?? []));
  return {
    host: { ...sources[0].run.host, version: unique(runs.map(({ host }) => host.version)).join(" and ") },
    forms: forms.length > 0 ? forms : undefined,
    checked: runs.some(wasChecked) ? undefined : false,
    driftChecked: driftChecks.length > 0 ? driftChecks.every(Boolean) : undefined,
    confinement: runs
      .flatMap(({ confinement }) => confinement ?? [])
      .toSorted((a, b) => a.enforced.length - b.enforced.length)[0],
    plugins: ids.map((id) => mergePlugin(id, sources, suite)),
    cutShort: cutShort.length > 0 ? cutShort : undefined,
    caveats: caveats.length > 0 ? caveats : undefined,
    unchecked: runs.find(({ unchecked }) => unchecked)?.unchecked,
    agents: runs.find(({ agents }) => agents)?.agents,
  };
}

function mergePlugin(id: string, sources: Source[], suite: Suite): PluginReport {
  const plugins = sources.flatMap(({ run }) => pluginIn(run, id) ?? []);
  const parts = sources.flatMap((source) => pluginInPart(id, source) ?? []);
  const isCutShort = sources.some(({ run }) => run.cutShort?.includes(id));
  const { tools, handlers, findings } = judge(accountsOfParts(parts, isCutShort), {
    declared: suite.plugins.find((plugin) => plugin.id === id)?.tools,
    unclaimed: isUnclaimed(suite, id),
  });
  const madeUp = plugins.flatMap((plugin) => plugin.madeUp ?? []);
  const namesIn = (part: "pluginConfig" | "hostConfig" | "env"): string[] =>
    unique(madeUp.flatMap((each) => each[part]));
  return {
    id,
    kind: plugins.find(({ kind }) => kind)?.kind,
    tools: tools.map((tool) => {
      const inParts = plugins.flatMap((plugin) => toolIn(plugin, tool.name) ?? []);
      const { offeredAs, schema, offeredSchema, hints } =
        inParts.find(({ calls }) => calls?.length) ?? inParts[0] ?? {};
      const calls = groupBy(
        inParts.flatMap((each) => each.calls ?? []),
        ({ callId }) => callId,
      );
      return { ...tool, offeredAs, schema, offeredSchema, hints, calls: calls.map(([first]) => first) };
    }),
    handlers: handlers?.map((handler) => ({ ...handler })),
    findings: findings.map((found) => reportFinding(found, ".")),
    madeUp: madeUp[0] && {
      pluginConfig: namesIn("pluginConfig"),
      hostConfig: namesIn("hostConfig"),
      env: namesIn("env"),
    },
    log: unique(plugins.flatMap(({ log }) => log ?? [])),
  };
}

function pluginInPart(id: string, { report: { part, complete }, run }: Source): PluginInPart | undefined {
  const plugin = pluginIn(run, id);
  const runForms = run.forms ?? [];
  const claimants = part?.suite.projects.filter(
    ({ name, plugins }) => part.projects.includes(name) && plugins.includes(id),
  );
  const forms = claimants?.flatMap(({ form }) => form ?? runForms) ?? runForms;
  const coverageJudged = complete && !part?.shard && claimants?.length !== 0;
  const strictParameters = part?.strictParameters === true;
  if (!plugin) return undefined;
  const tools = plugin.tools.map((tool) => ({
    ...tool,
    facts: tool.facts ?? factsInEarlierReport(tool, plugin, forms),
  }));
  return { plugin: { ...plugin, tools }, forms, coverageJudged, isPart: part !== undefined, strictParameters };
}
