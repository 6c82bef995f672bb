import { type Group, groupBy } from "../system/group-by.ts";
import { type Block, marked, nameLines, print } from "../report/terminal/lines.ts";
import { subjectLabel, type Tone } from "../report/text.ts";
import { count } from "../system/values.ts";
import { type MutantReport, type MutantVerdict, mutantVerdicts, type MutationReport } from "./report.ts";

const tones: Record<MutantVerdict, Tone> = {
  survived: "bad",
  uncovered: "bad",
  inconclusive: "warning",
  excused: "warning",
  skipped: "quiet",
  "not-applicable": "quiet",
  caught: "good",
};
const PROBES_SHOWN = 5;

/** Survivors first, then all else that was not caught, then the totals. */
export function renderMutation(report: MutationReport, color: boolean): string {
  const { problem, mutants } = report;
  if (problem !== undefined) return print([problem.split("\n").map((line) => [line])], color);
  const blocks = mutantVerdicts.flatMap((verdict) => {
    const shown = mutants.filter(
      (mutant) => mutant.verdict === verdict && (verdict !== "caught" || mutant.excuse !== undefined),
    );
    return groupBy(shown, (mutant) => sharedCause(mutant, mutants)).map(block);
  });
  return print([...blocks, [[totalsLine(report)]]], color);
}

/** Mutants with one cause are told once. All that an unprobed tool lacks is a probe. */
function sharedCause({ plugin, tool, verdict, message, excuse }: MutantReport, all: MutantReport[]): unknown {
  const isProbed = all.some((other) => other.plugin === plugin && other.tool === tool && other.probes.length > 0);
  return [plugin, tool, excuse, verdict === "uncovered" && !isProbed ? "" : message];
}

function block(group: Group<MutantReport>): Block {
  const [first] = group;
  const { plugin, tool, verdict, message, fix, excuse, probes } = first;
  const names = group.map(({ name }) => name);
  const what = names.length === 1 ? first.name : count(names.length, "mutant");
  const title = [marked(tones[verdict], `${subjectLabel(plugin, tool)}  ${what}  ${label(verdict)}`)];
  if (verdict === "caught") return [title, ["  Its excuse in the settings is no longer needed."]];
  return [
    title,
    ...(names.length > 1 ? nameLines("  ", names) : []),
    [`  ${message}`],
    ...probes
      .slice(0, PROBES_SHOWN)
      .map(({ title: name, location }) => [`    ${location.file}:${location.line}  ${name}`]),
    ...(excuse !== undefined ? [[`  Excuse: ${excuse}`]] : fix ? [[`  Fix: ${fix}`]] : []),
  ];
}

function totalsLine({ totals, complete }: MutationReport): string {
  const { caught, survived, uncovered, inconclusive, excused } = totals;
  const rest = mutantVerdicts
    .filter((verdict) => verdict === "survived" || (verdict !== "caught" && totals[verdict] > 0))
    .map((verdict) => `${totals[verdict]} ${label(verdict)}`);
  const all = count(caught + survived + uncovered + inconclusive + excused, "mutant");
  return `Caught ${caught} of ${all}${complete ? "" : " of the chosen tools"}: ${rest.join(", ")}.`;
}

function label(verdict: MutantVerdict): string {
  return verdict.replace("-", " ");
}
