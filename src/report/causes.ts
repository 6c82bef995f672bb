import { isDeepStrictEqual } from "node:util";
import { type Finding, isError } from "../rules/finding.ts";
import { patternOf, quoted, unique } from "../system/values.ts";
import { type Group, groupBy } from "../system/group-by.ts";
import { named } from "../wording/sentences.ts";
import { pluginIn, rowOf, toolIn } from "./lookup.ts";
import type { FindingReport, Report, RunReport } from "./schema.ts";
import { type Entry, explanationLines, hostLabel, releasesLabel, type Tone } from "./text.ts";

/** Findings that differ only in the tool or the release that they name. */
export type Cause = Entry & Pick<Finding, "message" | "fix" | "stages" | "changes" | "location">;

interface InRun {
  run: RunReport;
  plugin: string;
  findings: Group<FindingReport>;
}

const WORST_FIRST: Tone[] = ["bad", "warning", "quiet"];

/** Each cause once: new errors, then warnings, then what the baseline has too; among equals, the widest first. */
export function causesOf(report: Report): Cause[] {
  const inRuns = report.runs.flatMap((run) =>
    run.plugins.flatMap(({ id, findings }) =>
      groupFindings(findings).map((same) => ({ run, plugin: id, findings: same })),
    ),
  );
  const width = ({ tools }: Cause): number => tools.length || Number.MAX_SAFE_INTEGER;
  return groupBy(inRuns, remedyOf)
    .flatMap((same) => describeAcrossReleases(report, same))
    .toSorted((a, b) => WORST_FIRST.indexOf(a.tone) - WORST_FIRST.indexOf(b.tone) || width(b) - width(a));
}

export function toneOf(found: FindingReport): Tone {
  return found.known ? "quiet" : isError(found) ? "bad" : "warning";
}

export function remarksOn({ forms, known, tool = "" }: FindingReport, run: RunReport, plugin: string): string[] {
  // A tool that hangs or ends its process is not called in the remaining forms.
  const { calls = [], dispatchedIn = [] } = toolIn(pluginIn(run, plugin), tool) ?? {};
  const tried = calls.length > 0 ? [...calls.map(({ form }) => form), ...dispatchedIn] : run.forms;
  const onlySome = forms?.length && tried?.some((form) => !forms.includes(form));
  return [
    ...(onlySome ? [`only in ${forms.toSorted().join(", ")}`] : []),
    ...(known ? ["known from the baseline"] : []),
  ];
}

function groupFindings(findings: FindingReport[]): Group<FindingReport>[] {
  const alike = groupBy(findings, (found) => [
    found.code,
    found.severity,
    Boolean(found.known),
    found.forms?.toSorted(),
    rowOf(found) === undefined,
    found.changes,
    nameless(found, "message", "\0"),
  ]);
  // One fix may list all of the tools, or each finding's fix may name its own.
  return alike.flatMap((same) => {
    const byFix = groupBy(same, ({ fix }) => fix);
    const single = byFix.filter((group) => group.length === 1).flat();
    return [...byFix.filter((group) => group.length > 1), ...groupBy(single, (found) => nameless(found, "fix", "\0"))];
  });
}

function keyAcrossReleases({ plugin, run, findings }: InRun): unknown {
  const [first] = findings;
  return [
    first.severity,
    remarksOn(first, run, plugin),
    first.changes,
    first.message.replaceAll(hostLabel(run.host), ""),
  ];
}

function remedyOf({ plugin, findings }: InRun): unknown {
  const [{ code, fix, known }] = findings;
  return [plugin, code, fix, Boolean(known), findings.map(rowOf)];
}

/** A warning on one release that is an error on another has the same cause, so it is only a remark on the error. */
function describeAcrossReleases(report: Report, inRuns: InRun[]): Cause[] {
  const errors = inRuns.filter(({ findings }) => isError(findings[0]));
  const milder = errors.length > 0 ? inRuns.filter(({ run }) => !errors.some((error) => error.run === run)) : [];
  const warnings = milder.length > 0 ? releasesLabel(report, milder).map((label) => `a warning ${label}`) : [];
  const shown = inRuns.filter((each) => !milder.includes(each));
  return groupBy(shown, keyAcrossReleases).map((same) => describe(report, same, warnings));
}

function describe(report: Report, inRuns: Group<InRun>, warnings: string[]): Cause {
  const [{ run, plugin, findings }] = inRuns;
  const [first] = findings;
  const all = inRuns.flatMap((each) => each.findings);
  const shared = <Field extends keyof FindingReport>(field: Field, among = all): FindingReport[Field] | undefined =>
    among.every((found) => isDeepStrictEqual(found[field], first[field])) ? first[field] : undefined;
  const told = {
    message:
      shared("message", findings) ??
      nameless(first, "message", `each of these ${first.handler ? "handlers" : "tools"}`).replace(/^each/, "Each"),
    fix: shared("fix", findings) ?? nameless(first, "fix", quoted(["<tool>"])),
    stages: shared("stages"),
    changes: first.changes,
  };
  return {
    ...told,
    plugin,
    tools: unique(findings.flatMap((found) => rowOf(found) ?? [])),
    label: first.code,
    tone: toneOf(first),
    remarks: [...releasesLabel(report, inRuns), ...remarksOn(first, run, plugin), ...warnings],
    explanation: explanationLines(told),
    location: shared("location"),
  };
}

function nameless({ tool, handler, ...found }: FindingReport, field: "message" | "fix", standIn: string): string {
  if (handler) return found[field].replaceAll(new RegExp(`[Tt]he ${patternOf(named(handler))}`, "g"), standIn);
  if (tool === undefined) return found[field];
  // A sentence has a server's tool with its server's name before it.
  return found[field].replaceAll(new RegExp(`"([\\w-]+__)?${patternOf(quoted([tool]).slice(1))}`, "g"), standIn);
}
