import { type Group, groupBy } from "../../system/group-by.ts";
import { unique } from "../../system/values.ts";
import { reportFinding } from "../build.ts";
import { judge } from "../judge.ts";
import { pluginIn, toolIn, unlessEmpty, wasChecked } from "../lookup.ts";
import type { PluginReport, RunReport } from "../schema.ts";
import { accountOfPart, type Source } from "./account.ts";
import { isUnclaimed, type Suite } from "./parts.ts";

export function mergeRun(sources: Group<Source>, suite: Suite): RunReport {
  const runs = sources.map(({ run }) => run);
  const ofHost = suite.plugins.filter(({ host }) => host === undefined || host === sources[0].run.host.name);
  const ids = unique([...ofHost, ...runs.flatMap(({ plugins }) => plugins)].map(({ id }) => id));
  return {
    host: { ...sources[0].run.host, version: unique(runs.map(({ host }) => host.version)).join(" and ") },
    forms: unlessEmpty(unique(runs.flatMap(({ forms = [] }) => forms))),
    checked: runs.some(wasChecked) ? undefined : false,
    driftChecked: unlessEmpty(runs.flatMap(({ driftChecked }) => driftChecked ?? []))?.every(Boolean),
    confinement: runs
      .flatMap(({ confinement }) => confinement ?? [])
      .toSorted((a, b) => a.enforced.length - b.enforced.length)[0],
    plugins: ids.map((id) => mergePlugin(id, sources, suite)),
    cutShort: unlessEmpty(unique(runs.flatMap(({ cutShort = [] }) => cutShort))),
    caveats: unlessEmpty(unique(runs.flatMap(({ caveats = [] }) => caveats))),
    unchecked: runs.find(({ unchecked }) => unchecked)?.unchecked,
    agents: runs.find(({ agents }) => agents)?.agents,
  };
}

function mergePlugin(id: string, sources: Source[], suite: Suite): PluginReport {
  const plugins = sources.flatMap(({ run }) => pluginIn(run, id) ?? []);
  const isCutShort = sources.some(({ run }) => run.cutShort?.includes(id));
  const accounts = sources.flatMap((source) => {
    const plugin = pluginIn(source.run, id);
    return plugin ? accountOfPart(plugin, source, isCutShort) : [];
  });
  const { tools, handlers, findings } = judge(accounts, {
    declared: suite.plugins.find((plugin) => plugin.id === id)?.tools,
    unclaimed: isUnclaimed(suite, id),
  });
  const madeUp = plugins.flatMap((plugin) => plugin.madeUp ?? []);
  const namesIn = (part: "pluginConfig" | "hostConfig" | "env" | "files"): string[] =>
    unique(madeUp.flatMap((each) => each[part] ?? []));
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
    handlers,
    findings: findings.map((found) => reportFinding(found, ".")),
    madeUp: madeUp[0] && {
      pluginConfig: namesIn("pluginConfig"),
      hostConfig: namesIn("hostConfig"),
      env: namesIn("env"),
      files: madeUp.some(({ files }) => files) ? namesIn("files") : undefined,
    },
    log: unique(plugins.flatMap(({ log }) => log ?? [])),
  };
}
