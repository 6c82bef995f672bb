import semver from "semver";
import { summaries } from "../wording/summaries.ts";
import { isError } from "../rules/finding.ts";
import { unique } from "../system/values.ts";
import { groupBy } from "../system/group-by.ts";
import { breaksBetween, countRows, errorsBehind, findingsOf, pluginIn, rowsOf, toolIn, wasChecked } from "./lookup.ts";
import type { PluginReport, Report, RunReport, ToolReport } from "./schema.ts";
import { hostLabel, type Tone } from "./text.ts";

/** One kind of change from one release to the next. */
export interface Change {
  kind: Kind | "none";
  tone: Tone;
  headline: string;
  /** A `cause` is a key of `causeSummaries`, a code of a later release, or a change of a schema. */
  causes: { cause: string; summary: string; plugins: { id: string; tools: string[] }[] }[];
}

type Kind = keyof typeof kinds;

const causeSummaries: Record<string, string> = {
  ...summaries,
  absent: "The tool does not exist on one of the releases",
  broken: "The report has no finding for the tool",
  refused: "The tool now declines the call",
  unprobed: "The tool could not be called",
};

/** Worst first. */
const kinds = {
  lost: { tone: "bad", phrase: "lost" },
  surfaced: { tone: "bad", phrase: "newly found broken" },
  narrowed: { tone: "bad", phrase: "changed for callers" },
  unproven: { tone: "warning", phrase: "no longer dispatched" },
  warned: { tone: "warning", phrase: "newly warned about" },
  regained: { tone: "good", phrase: "regained" },
} as const;

/** What changed between consecutive releases, worst first. It is empty for a report on one release. */
export function changesOf(report: Report): Change[] {
  const runs = report.runs.filter(wasChecked);
  const changes = runs.flatMap((after, index) => {
    const before = runs[index - 1];
    return before?.host.name === after.host.name ? changesBetween(before, after) : [];
  });
  return [...Object.keys(kinds), "none"].flatMap((kind) => changes.filter((change) => change.kind === kind));
}

function changesBetween(from: RunReport, to: RunReport): Change[] {
  const step = stepLabel(from, to);
  const tools = unique([...from.plugins, ...to.plugins].map(({ id }) => id)).flatMap((id) => {
    const names = [from, to].flatMap((run) => rowsOf(pluginIn(run, id)).map(({ name }) => name));
    return unique(names).map((name) => ({ id, name, causes: causesByKind([from, to], id, name) }));
  });

  const changes = (Object.keys(kinds) as Kind[]).flatMap((kind): Change[] => {
    const { tone, phrase } = kinds[kind];
    const changed = tools.flatMap((tool) => unique(tool.causes[kind]).map((cause) => ({ tool, cause })));
    const names = unique(changed.map(({ tool }) => tool)).map(({ name }) => name);
    const causes = groupBy(changed, ({ cause }) => cause).map((same) => ({
      cause: same[0].cause,
      summary:
        causeSummaries[same[0].cause] ?? (kind === "narrowed" ? "The model is offered another schema" : same[0].cause),
      plugins: groupBy(same, ({ tool }) => tool.id).map((group) => ({
        id: group[0].tool.id,
        tools: group.map(({ tool }) => tool.name),
      })),
    }));
    const headline = `${countRows(names)} ${names.length === 1 ? "is" : "are"} ${phrase} in ${step}`;
    return names.length > 0 ? [{ kind, tone, headline, causes }] : [];
  });
  return changes.length > 0
    ? changes
    : [{ kind: "none", tone: "good", headline: `No tool is lost in ${step}`, causes: [] }];
}

function stepLabel({ host: from }: RunReport, { host: to }: RunReport): string {
  const backwards = semver.valid(from.version) && semver.valid(to.version) && semver.gt(from.version, to.version);
  return `the ${backwards ? "downgrade" : "upgrade"} from ${hostLabel(from)} to ${to.version}`;
}

/** A list is empty if the tool has not changed in that way between the two runs. */
function causesByKind(runs: RunReport[], id: string, name: string): Record<Kind, string[]> {
  const [before, after] = runs.map((run) => pluginIn(run, id));
  const [was, now] = [toolIn(before, name), toolIn(after, name)];
  const concerning = (plugin: PluginReport | undefined): PluginReport["findings"] =>
    toolIn(plugin, name) ? [...findingsOf(plugin), ...findingsOf(plugin, name)] : [];
  const earlier = concerning(before).map(({ code }) => code);
  const hasSurfaced = was?.verdict === "unprobed" && now?.verdict === "broken" && !isLost(was, now);
  const isUnproven = was?.verdict === "dispatched" && (now?.verdict === "refused" || now?.verdict === "unprobed");
  return {
    lost: isLost(was, now) ? whyBroken(after, name) : [],
    // It is broken now, and nothing shows whether it worked before.
    surfaced: hasSurfaced ? whyBroken(after, name) : [],
    narrowed: breaksBetween(was, now, runs),
    unproven: isUnproven ? [now.verdict] : [],
    warned: concerning(after).flatMap((found) => (isError(found) || earlier.includes(found.code) ? [] : found.code)),
    regained: isLost(now, was) ? whyBroken(before, name) : [],
  };
}

function isLost(was: ToolReport | undefined, now: ToolReport | undefined): boolean {
  if (now && now.verdict !== "broken") return false;
  // A fault that only a call shows may have been there on the release that made none.
  return was?.verdict === "dispatched" || was?.verdict === "refused" || (wasOnlyOffered(was) && !now?.calls?.length);
}

function whyBroken(plugin: PluginReport | undefined, name: string): string[] {
  const errors = errorsBehind(plugin, name).map(({ code }) => code);
  return errors.length > 0 ? errors : [toolIn(plugin, name) ? "broken" : "absent"];
}

/** An MCP server's tool is looked up even if it is not called, and is broken unless the agent is offered it. */
function wasOnlyOffered(tool: ToolReport | undefined): boolean {
  return tool?.offeredAs !== undefined && tool.verdict === "unprobed" && !tool.awaitsSettings;
}
