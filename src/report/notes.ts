import { isHandlerLabel } from "../evidence/handler.ts";
import { count, unique } from "../system/values.ts";
import { groupBy } from "../system/group-by.ts";
import { failsOnShortfalls, shortfallOf } from "./failures.ts";
import { countRows, rowsOf } from "./lookup.ts";
import { describeMadeUp, type Reservation, reservationsOf } from "./proof.ts";
import type { Report, ToolReport } from "./schema.ts";
import { releasesLabel, subjectLabel, type Tone, verdictTones, withRemarks } from "./text.ts";

const MAX_MADE_UP_NAMES = 8;

export interface Notice {
  tone: Tone;
  text: string;
}

/** Tools or handlers of one plugin that were refused or unprobed for one reason. */
export interface Unproven {
  plugin: string;
  tone: Tone;
  verdict: string;
  subject: string;
  tools: string[];
  remarks: string[];
  note: string | undefined;
}

/** Refused tools, then unprobed ones. */
export function unprovenOf(report: Report, isWanted: (tool: ToolReport) => boolean = () => true): Unproven[] {
  const inRuns = (["refused", "unprobed"] as const).flatMap((verdict) =>
    report.runs.flatMap((run) =>
      run.plugins.flatMap((plugin) => {
        const chosen = rowsOf(plugin).filter((tool) => tool.verdict === verdict && isWanted(tool));
        return groupBy(chosen, ({ name, note }) => [note, isHandlerLabel(name)]).map((same) => ({
          run,
          entry: { plugin: plugin.id, verdict, tools: same.map(({ name }) => name), note: same[0].note },
        }));
      }),
    ),
  );
  return groupBy(inRuns, ({ entry }) => entry).map((same) => {
    const [{ entry }] = same;
    const { plugin, verdict, tools } = entry;
    const runs = same.map(({ run }) => run);
    return {
      ...entry,
      tone: failsOnShortfalls(report) && !tools.some(isHandlerLabel) ? "bad" : verdictTones[verdict],
      subject: subjectLabel(plugin, tools.length > 1 ? countRows(tools) : tools[0]),
      remarks: releasesLabel(report, runs),
    };
  });
}

/** What the verdicts of one plugin rest on, where that is less than the real thing. */
export interface VerdictBasis {
  plugin: string;
  tone: Tone;
  remarks: string[];
  madeUp: string | undefined;
  reservations: Reservation[];
}

export function verdictBasesOf(report: Report, maxMadeUpNames = MAX_MADE_UP_NAMES): VerdictBasis[] {
  const inRuns = report.runs.flatMap((run) =>
    run.plugins.flatMap((plugin) => {
      const entry = {
        plugin: plugin.id,
        madeUp: describeMadeUp(plugin, maxMadeUpNames),
        reservations: reservationsOf(plugin.tools),
      };
      const fails = failsOnShortfalls(report) && plugin.tools.some(shortfallOf);
      const tone: Tone = fails ? "bad" : "quiet";
      return entry.madeUp || entry.reservations.length > 0 ? { run, entry: { ...entry, tone } } : [];
    }),
  );
  return groupBy(inRuns, ({ entry }) => entry).map((same) => ({
    ...same[0].entry,
    remarks: releasesLabel(
      report,
      same.map(({ run }) => run),
    ),
  }));
}

/** How the report compares with its baseline: one headline, and each thing that got worse. */
export function baselineOf(report: Report): (Notice & { regressions: string[] }) | undefined {
  const { baseline, runs } = report;
  if (!baseline) return undefined;
  const regressions = runs.flatMap((run, index) =>
    (baseline.runs[index]?.regressions ?? []).map(({ plugin, tool, message }) =>
      withRemarks(`${subjectLabel(plugin, tool)}: ${message}`, releasesLabel(report, [run])),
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
  return { tone: worse ? "bad" : "good", text: withRemarks(text, remarks), regressions };
}

/** What a reader could wrongly take as checked. */
export function caveatsOf(report: Report): Notice[] {
  const untapped = report.runs.filter(({ driftChecked }) => driftChecked === false);
  const subject = withRemarks("Drift was not checked", releasesLabel(report, untapped));
  const text = `${subject}: the plugins ran as installed, so only the tools in their manifests are counted.`;
  const texts = [...(untapped.length > 0 ? [text] : []), ...report.runs.flatMap(({ caveats = [] }) => caveats)];
  const failing = failsOnShortfalls(report) ? report.runs.flatMap(({ unchecked = [] }) => unchecked) : [];
  const caveats = unique(texts).map((each): Notice => ({
    tone: failing.includes(each) ? "bad" : "warning",
    text: each,
  }));
  return [...caveats, ...coreToolsOf(report)];
}

function coreToolsOf(report: Report): Notice[] {
  return report.runs.flatMap((run) =>
    groupBy(
      (run.agents ?? []).filter(({ coreTools }) => coreTools),
      ({ coreTools }) => coreTools,
    ).map((same): Notice => {
      const subject = withRemarks(`The host's own tools for ${same.map(({ id }) => id).join(", ")}`, [
        "offered, and not called",
        ...releasesLabel(report, [run]),
      ]);
      return { tone: "quiet", text: `${subject}: ${same[0].coreTools?.join(", ") || "none"}` };
    }),
  );
}
