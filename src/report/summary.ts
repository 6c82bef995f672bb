import type { Verdict } from "../rules/finding.ts";
import { wasChecked } from "./lookup.ts";
import { reservationsOf } from "./proof.ts";
import type { Report, RunReport } from "./schema.ts";
import { hostLabel, printable } from "./text.ts";

/** The terminal's last line: how many tools of how many were dispatched, and how far they got. */
export function summaryLine(report: Report): string {
  const counts = report.runs.map(runSummary).join("; ") || "0 of 0 tools dispatched: nothing was checked";
  const scope = scopeOf(report);
  return printable(scope ? `${counts} (${scope})` : counts);
}

export function runSummary(run: RunReport): string {
  const { host, plugins } = run;
  const tools = plugins.flatMap((plugin) => plugin.tools);
  const handlers = plugins.flatMap((plugin) => plugin.handlers ?? []);
  const reach = reservationsOf(tools).map((each) => `${each.tools.length} ${each.summary}`);
  const provenNothing = total([...tools, ...handlers], "dispatched") + total(tools, "broken") === 0;
  const remark =
    tools.length === 0
      ? handlers.length > 0
        ? ""
        : whyNoTools(run)
      : reach.join(", ") || (provenNothing ? "nothing was proven" : "");
  const ofTools = `${total(tools, "dispatched")} of ${tools.length} tools dispatched on ${hostLabel(host)}${others(tools)}${remark && `: ${remark}`}`;
  const ofHandlers = `${total(handlers, "dispatched")} of ${handlers.length} handlers dispatched${others(handlers)}`;
  return handlers.length > 0 ? `${ofTools}; ${ofHandlers}` : ofTools;
}

function whyNoTools(run: RunReport): string {
  if (!wasChecked(run)) return "the check did not finish";
  // A plugin that did not load may well have tools.
  const hasError = run.plugins.some(({ findings }) => findings.some(({ severity }) => severity === "error"));
  return hasError ? "no tool was found" : "there are no tools";
}

function total(judged: { verdict: Verdict }[], verdict: Verdict): number {
  return judged.filter((each) => each.verdict === verdict).length;
}

function others(judged: { verdict: Verdict }[]): string {
  return (["refused", "broken", "unprobed"] as const)
    .filter((verdict) => total(judged, verdict) > 0)
    .map((verdict) => `, ${total(judged, verdict)} ${verdict}`)
    .join("");
}

/** Why the counts alone do not explain `ok`. */
export function scopeOf({ complete, part, baseline, ok, problems }: Report): string | undefined {
  if (!complete) return problems?.length ? "partial run" : "partial run: coverage was not checked";
  if (part?.shard) return `shard ${part.shard.current} of ${part.shard.total}: coverage is left to the merge`;
  if (problems?.length) return "the run itself had problems";
  return baseline && (ok ? "no worse than the baseline" : "worse than the baseline");
}
