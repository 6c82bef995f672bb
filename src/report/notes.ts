import { isHandlerLabel } from "../evidence/handler.ts";
import { count, unique } from "../system/values.ts";
import { groupBy } from "../system/group-by.ts";
import { failsOnShortfalls, strictShortfallOf } from "./failures.ts";
import { rowsOf } from "./lookup.ts";
import { reservationsOf } from "./proof.ts";
import type { PluginReport, Report, ToolReport } from "./schema.ts";
import {
  type Entry,
  listed,
  type Notice,
  releasesLabel,
  subjectLabel,
  type Tone,
  verdictTones,
  withRemarks,
} from "./text.ts";

/** Refused tools, then unprobed ones. Those of a plugin that have one reason share an entry. */
export function unprovenOf(report: Report, isWanted: (tool: ToolReport) => boolean = () => true): Entry[] {
  return (["refused", "unprobed"] as const).flatMap((verdict) =>
    acrossReleases(report, (plugin) => {
      const chosen = rowsOf(plugin).filter((tool) => tool.verdict === verdict && isWanted(tool));
      return groupBy(chosen, ({ name, note }) => [note, isHandlerLabel(name)]).map((same) => ({
        plugin: plugin.id,
        tools: same.map(({ name }) => name),
        label: verdict,
        tone: failsOnShortfalls(report) && same.some(strictShortfallOf) ? "bad" : verdictTones[verdict],
        explanation: same[0].note ? [same[0].note] : [],
      }));
    }),
  );
}

/** What each plugin's verdicts rest on, where that is less than the real thing. The limits are on the names in a list. */
export function basesOf(report: Report, maxTools: number, maxSettings = 8): Notice[] {
  const bases = acrossReleases(report, (plugin) => {
    const madeUp = describeMadeUp(plugin, maxSettings);
    const lines = reservationsOf(plugin.tools).map(
      ({ label, meaning, tools }) => `${label}: ${count(tools.length, "tool")} ${meaning} (${listed(tools, maxTools)})`,
    );
    const tone: Tone = failsOnShortfalls(report) && rowsOf(plugin).some(strictShortfallOf) ? "bad" : "quiet";
    return madeUp || lines.length > 0 ? [{ id: plugin.id, tone, madeUp, lines }] : [];
  });
  return bases.map(({ id, remarks, madeUp, ...basis }) => ({ ...basis, text: withRemarks(id, remarks) + madeUp }));
}

function describeMadeUp({ madeUp }: PluginReport, limit: number): string {
  const { pluginConfig = [], hostConfig = [], env = [], files = [] } = madeUp ?? {};
  const names = [...pluginConfig, ...hostConfig, ...env.map((name) => `$${name}`), ...files];
  return names.length > 0 ? `  made up: ${listed(names, limit)}` : "";
}

export function problemsOf({ problems = [] }: Report): Notice[] {
  return problems.map((problem) => {
    const [text = "", ...lines] = problem.trim().split(/\r?\n/);
    return { tone: "bad", text, lines };
  });
}

/** What holds for a plugin on several releases is said once, with a remark that names them. */
function acrossReleases<Said>(report: Report, say: (plugin: PluginReport) => Said[]): (Said & { remarks: string[] })[] {
  const inRuns = report.runs.flatMap((run) => run.plugins.flatMap(say).map((said) => ({ run, said })));
  return groupBy(inRuns, ({ said }) => said).map((same) => ({ ...same[0].said, remarks: releasesLabel(report, same) }));
}

/** How the report compares with its baseline: one headline, and each thing that got worse. */
export function baselineOf(report: Report, limit = Infinity): Notice[] {
  const { baseline, runs } = report;
  if (!baseline) return [];
  const regressions = runs.flatMap((run, index) =>
    (baseline.runs[index]?.regressions ?? []).map(({ plugin, tool, message }) =>
      withRemarks(`${subjectLabel(plugin, tool)}: ${message}`, releasesLabel(report, [{ run }])),
    ),
  );
  const known = runs.flatMap(({ plugins }) => plugins.flatMap(({ findings }) => findings.filter((each) => each.known)));
  const releases = unique(baseline.runs.flatMap(({ against }) => against ?? []));
  const remarks = [
    ...(releases.length > 0 ? [`made on ${releases.join(", ")}`] : []),
    ...(baseline.commit ? [`commit ${baseline.commit.slice(0, 7)}`] : []),
    ...(known.length > 0 ? [count(known.length, "known finding")] : []),
  ];
  const worse = regressions.length > 0;
  const text = `${worse ? count(regressions.length, "thing") : "Nothing"} got worse than in the baseline`;
  const more = regressions.length > limit ? [`and ${regressions.length - limit} more, in report.html`] : [];
  const lines = [...regressions.slice(0, limit), ...more];
  return [{ tone: worse ? "bad" : "good", text: withRemarks(text, remarks), lines }];
}

/** What a reader could wrongly take as checked. */
export function caveatsOf(report: Report): Notice[] {
  const untapped = report.runs.flatMap((run) => (run.driftChecked === false ? { run } : []));
  const subject = withRemarks("Drift was not checked", releasesLabel(report, untapped));
  const text = `${subject}: the plugins ran as installed, so only the tools in their manifests are counted.`;
  const texts = [...(untapped.length > 0 ? [text] : []), ...report.runs.flatMap(({ caveats = [] }) => caveats)];
  const failing = failsOnShortfalls(report) ? report.runs.flatMap(({ unchecked = [] }) => unchecked) : [];
  const toneOf = (caveat: string): Tone => (failing.includes(caveat) ? "bad" : "warning");
  return [...unique(texts).map((each) => ({ tone: toneOf(each), text: each })), ...coreToolsOf(report)];
}

function coreToolsOf(report: Report): Notice[] {
  return report.runs.flatMap((run) =>
    groupBy(
      (run.agents ?? []).filter(({ coreTools }) => coreTools),
      ({ coreTools }) => coreTools,
    ).map((same): Notice => {
      const subject = withRemarks(`The host's own tools for ${same.map(({ id }) => id).join(", ")}`, [
        "offered, and not called",
        ...releasesLabel(report, [{ run }]),
      ]);
      return { tone: "quiet", text: `${subject}: ${same[0].coreTools?.join(", ") || "none"}` };
    }),
  );
}
