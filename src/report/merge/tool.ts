import { isError } from "../../diagnosis/finding.ts";
import { unreadMessage } from "../../diagnosis/plugin/conformance.ts";
import { neverDispatched } from "../../diagnosis/plugin/coverage.ts";
import type { Form } from "../../evidence/forms.ts";
import { unique } from "../../system/values.ts";
import { groupBy } from "../group-by.ts";
import { findingsOf, toolIn } from "../lookup.ts";
import type { FindingReport, PluginReport, ToolReport } from "../schema.ts";

/** A plugin as one part saw it. */
export interface Sighting {
  plugin: PluginReport;
  /** The forms in which the part was to probe the plugin. */
  forms: Form[];
  /** The part has itself checked that each tool was dispatched in each form. */
  coverageJudged: boolean;
  /** It is from a `--project` or `--shard` run, and not from `check`, a whole suite or an earlier merge. */
  isPart: boolean;
  /** A parameter that no part read is an error. */
  strictParameters: boolean;
}

interface View extends Omit<Sighting, "plugin"> {
  tool: ToolReport;
  findings: FindingReport[];
}

export function mergeTool(
  name: string,
  sightings: Sighting[],
  unclaimed: boolean,
): { tool: ToolReport; findings: FindingReport[] } {
  const views = sightings.flatMap(({ plugin, ...rest }): View[] => {
    const tool = toolIn(plugin, name);
    return tool ? [{ ...rest, tool, findings: findingsOf(plugin, name) }] : [];
  });
  const tools = views.map(({ tool }) => tool);
  const calls = tools.flatMap((tool) => tool.calls ?? []);
  const dispatchedIn = unique(views.flatMap(dispatchedForms));
  const dispatched = views.some(wasDispatched);
  const refusal = refusalIn(views);
  const skipped = tools.every((tool) => tool.skipped) ? tools[0] : undefined;

  const findings = carriedFindings(name, views);
  const pluginFailed = views.some((view) => view.tool.verdict === "broken" && !view.findings.some(isError));
  const gap = judgedTogether(views).map(gapIn).find(Boolean);
  if ((gap || views.length === 0) && !pluginFailed && !findings.some(isError)) {
    const cause = gap?.missingForms ? gap : { ...gap, unclaimed };
    findings.push({ ...neverDispatched(name, cause), location: views.map(coverageFinding).find(Boolean)?.location });
  }

  const broken = pluginFailed || findings.some(isError);
  const verdict = broken ? "broken" : dispatched ? "dispatched" : refusal ? "refused" : "unprobed";
  return {
    tool: {
      name,
      verdict,
      description: tools.find(({ description }) => description)?.description,
      note: verdict === "refused" ? refusal?.note : verdict === "unprobed" ? skipped?.note : undefined,
      skipped: skipped?.skipped,
      dispatchedIn,
      calls: groupBy(calls, (call) => [call.form, call.verdict]).map(([first]) => first),
    },
    findings,
  };
}

/**
 * The sets of views that must each cover the tool. Only another part makes up for what a part missed, and nothing does for
 * a whole suite: that `check` can call a tool does not give it a probe.
 */
function judgedTogether(views: View[]): View[][] {
  const parts = views.filter(({ isPart }) => isPart);
  const failedWholes = views.filter((view) => !view.isPart && view.coverageJudged && coverageFinding(view));
  return [views, parts, ...failedWholes.map((view) => [view])];
}

function gapIn(views: View[]): { missingForms?: Form[]; refusedOnly?: boolean } | undefined {
  if (views.every(({ tool }) => tool.skipped)) return undefined;
  if (!views.some(wasDispatched)) return { refusedOnly: Boolean(refusalIn(views)) };
  const dispatchedIn = views.flatMap(dispatchedForms);
  const missingForms = unique(views.flatMap(demandedForms)).filter((form) => !dispatchedIn.includes(form));
  return missingForms.length > 0 ? { missingForms } : undefined;
}

function refusalIn(views: View[]): { note?: string } | undefined {
  const tools = views.map(({ tool }) => tool);
  return [...tools, ...tools.flatMap(({ calls }) => calls ?? [])].find(({ verdict }) => verdict === "refused");
}

/** Each finding once, with every form in which a part met it. A part's baseline does not speak for the merge. */
export function mergeFindings(findings: FindingReport[]): FindingReport[] {
  return groupBy(findings, ({ code, severity, message }) => [code, severity, message]).map((same) => ({
    ...same[0],
    forms: same.every(({ forms }) => forms) ? unique(same.flatMap(({ forms }) => forms ?? [])) : undefined,
    known: undefined,
  }));
}

/** Coverage and unread parameters are claims about all calls, which no single part has seen. */
function carriedFindings(name: string, views: View[]): FindingReport[] {
  const carried = views
    .flatMap(({ findings }) => findings)
    .filter(({ code }) => code !== "never-dispatched" && code !== "parameter-unread");
  return mergeFindings([...carried, ...unreadInAll(name, views)]);
}

function unreadInAll(name: string, views: View[]): FindingReport[] {
  const witnesses = views.filter(wasDispatched);
  const unread = witnesses.flatMap(({ findings }) => findings.find(({ code }) => code === "parameter-unread") ?? []);
  // Older reports list no parameters. The shortest message names the fewest, so its part saw the most.
  const [shortest] = unread.toSorted((a, b) => a.message.length - b.message.length);
  if (!shortest || unread.length < witnesses.length) return [];

  const parameters = shortest.parameters?.filter((parameter) =>
    unread.every((found) => found.parameters?.includes(parameter) ?? true),
  );
  if (parameters?.length === 0) return [];
  const strict = unread.some(isError) || views.some(({ strictParameters }) => strictParameters);
  const message = parameters ? unreadMessage(name, parameters) : shortest.message;
  return [{ ...shortest, severity: strict ? "error" : "warning", message, parameters }];
}

function wasDispatched({ tool }: View): boolean {
  return tool.verdict === "dispatched" || Boolean(tool.dispatchedIn?.length);
}

function dispatchedForms(view: View): Form[] {
  return view.tool.dispatchedIn ?? (wasDispatched(view) ? view.forms : []);
}

/** A part that judged coverage knew the form of each of its projects, so its own demand stands. */
function demandedForms(view: View): Form[] {
  if (!view.coverageJudged) return view.forms;
  return view.tool.verdict === "dispatched" ? [] : (coverageFinding(view)?.forms ?? view.forms);
}

function coverageFinding({ findings }: View): FindingReport | undefined {
  return findings.find(({ code }) => code === "never-dispatched");
}
