import { basename, isAbsolute, relative, sep } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { accountOfRun, type RunEvidence } from "../diagnosis/observed.ts";
import { handlerLabel } from "../evidence/handler.ts";
import { registeredTool } from "../evidence/subject.ts";
import type { Finding } from "../rules/finding.ts";
import { isObject, type JsonObject, leavesOf, unique } from "../system/values.ts";
import { reportCall } from "./calls.ts";
import { hasFailures } from "./failures.ts";
import { judge } from "./judge.ts";
import { unlessEmpty } from "./lookup.ts";
import type { FindingReport, PluginReport, Report, RunReport } from "./schema.ts";
import { hostLabel, subjectLabel } from "./text.ts";

type Context = Partial<Pick<Report, "command" | "complete" | "problems" | "part" | "commit" | "project" | "strict">>;

export function reportPlugin(evidence: RunEvidence, root: string): PluginReport {
  const { plugin } = evidence.subject;
  const { id, madeUp, log, server } = plugin;
  const { tools, handlers, findings } = judge([accountOfRun(evidence)], {
    unclaimed: evidence.rules.undispatched === "unclaimed",
  });
  const ownName = (name: string): string => server?.ownNames[name] ?? name;
  return {
    id,
    kind: server && "mcp",
    tools: tools.map((tool) => {
      const { schema, hints } = registeredTool(plugin, tool.name) ?? {};
      const { offeredSchema, shown } = evidence.tallies.of(id, tool.name);
      return {
        ...tool,
        name: ownName(tool.name),
        offeredAs: server && (server.offeredAs?.[tool.name] ?? tool.name),
        schema,
        offeredSchema: isDeepStrictEqual(offeredSchema, schema) ? undefined : offeredSchema,
        hints,
        calls: shown.map(reportCall),
      };
    }),
    handlers: handlers?.map((handler) => {
      const { runs = [] } = plugin.handlers?.find((each) => handlerLabel(each) === handlerLabel(handler)) ?? {};
      const answers = runs.flatMap(({ outcome }) => (outcome?.kind === "returned" ? Object.keys(outcome.fields) : []));
      const sorted = (names: string[]): string[] | undefined => unlessEmpty(unique(names).toSorted());
      return { ...handler, answers: sorted(answers), routes: sorted(runs.flatMap(({ routes = [] }) => routes)) };
    }),
    findings: findings.map((found) => reportFinding({ ...found, tool: found.tool && ownName(found.tool) }, root)),
    madeUp: madeUp && {
      pluginConfig: pathsIn(madeUp.pluginConfig),
      hostConfig: pathsIn(madeUp.hostConfig),
      env: Object.keys(madeUp.env),
      files: madeUp.files?.map((file) => (file.startsWith("~") ? file : basename(file))),
    },
    log,
  };
}

/** `strict` also fails on a tool that falls short of a full dispatch, and on nothing else. */
export function buildReport(runs: RunReport[], context: Context = {}): Report {
  const { strict = false, complete = true, problems: given = [], ...rest } = context;
  const problems = unique([...given, ...runs.flatMap(disagreementsIn)]);
  const ok = !runs.some((run) => hasFailures(run, { strict })) && problems.length === 0;
  return {
    schemaVersion: 1,
    ok,
    complete,
    ...(problems.length > 0 && { problems }),
    ...rest,
    ...(strict && { strict }),
    runs,
  };
}

/** What stands for a run from its first moment until its verdict, so that no earlier report speaks for it. */
export function unfinishedReport(runs: RunReport[] = [], problem = "The run did not finish."): Report {
  return buildReport(runs, { complete: false, problems: [problem] });
}

function disagreementsIn({ host, plugins }: RunReport): string[] {
  return plugins.flatMap(({ id, tools }) =>
    tools.flatMap(({ name, disagreement }) =>
      disagreement
        ? `The witnesses of a call to ${subjectLabel(id, name)} disagree on ${hostLabel(host)}, which is no fault of the plugin. ${disagreement}`
        : [],
    ),
  );
}

/** A switch that was turned on comes first, since a long list is cut short. */
function pathsIn(settings: JsonObject): string[] {
  const hasSwitch = ([, value]: [string, unknown]): number => Number(leavesOf(value).includes(true));
  const entries = Object.entries(settings).toSorted((a, b) => hasSwitch(b) - hasSwitch(a));
  return entries.flatMap(([name, value]) => {
    const inner = isObject(value) ? pathsIn(value) : [];
    return inner.length > 0 ? inner.map((path) => `${name}.${path}`) : name;
  });
}

export function reportFinding({ handler, location, ...found }: Finding, root: string): FindingReport {
  const fromRoot = (file: string): string => (isAbsolute(file) ? relative(root, file).replaceAll(sep, "/") : file);
  return {
    ...found,
    handler: handler && { ...handler },
    parameters: found.args?.parameters as string[] | undefined,
    location: location && { ...location, file: fromRoot(location.file) },
  };
}
