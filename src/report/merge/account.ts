import type { Form } from "../../evidence/forms.ts";
import type { Account, HandlerAccount, Outcome, ToolAccount, ToolFacts } from "../../rules/account.ts";
import { isError } from "../../rules/finding.ts";
import { isObject } from "../../system/values.ts";
import { fitted } from "../../wording/format.ts";
import { findingsOf } from "../lookup.ts";
import type { HandlerReport, PluginReport, Report, RunReport, ToolReport } from "../schema.ts";

export interface Source {
  report: Report;
  run: RunReport;
}

/** With `isCutShort`, one of the plugin's probes may never have got to run, so a tool with no call means nothing. */
export function accountOfPart(stored: PluginReport, source: Source, isCutShort: boolean): Account {
  // A part's baseline does not speak for the merge.
  const findings = stored.findings.map(({ known: _known, ...found }) => ({ ...found, fix: fitted(found.fix) }));
  const plugin = { ...stored, findings };
  return {
    faults: findingsOf(plugin).filter(({ code }) => code !== "nothing-proven"),
    ifNothingProven: findingsOf(plugin).find(({ code }) => code === "nothing-proven"),
    handlers: (plugin.handlers ?? []).map((handler) => accountOfHandler(handler, plugin, isCutShort)),
    tools: plugin.tools.map((tool) => accountOfTool(tool, plugin, source, isCutShort)),
  };
}

/** Any part's probe covers a handler, so the merge judges that anew. */
function accountOfHandler(handler: HandlerReport, { findings }: PluginReport, isCutShort: boolean): HandlerAccount {
  const own = findings.filter((found) => found.handler?.kind === handler.kind && found.handler.name === handler.name);
  const faults = own.filter(({ code }) => code !== "never-dispatched");
  const verdict = faults.length < own.length ? "unprobed" : handler.verdict;
  return { ...handler, verdict, faults, isOwedNow: handler.needsProbe && !isCutShort };
}

function accountOfTool(tool: ToolReport, plugin: PluginReport, source: Source, isCutShort: boolean): ToolAccount {
  // A report with no `part` is from `check`, a whole suite or an earlier merge.
  const { part, complete } = source.report;
  const runForms = source.run.forms ?? [];
  const claimants = part?.suite.projects.filter(
    ({ name, plugins }) => part.projects.includes(name) && plugins.includes(plugin.id),
  );
  const forms = claimants?.flatMap(({ form }) => form ?? runForms) ?? runForms;
  const coverageJudged = complete && !part?.shard && claimants?.length !== 0;
  const findings = plugin.findings.filter((found) => found.tool === tool.name);
  // The merge judges these anew, over the facts of all parts.
  const [uncovered, unread] = ["never-dispatched", "parameter-unread"].map((code) =>
    findings.find((found) => found.code === code),
  );
  return {
    ...tool,
    whyUnprobed: tool.verdict === "unprobed" ? tool.note : undefined,
    location: (uncovered ?? unread)?.location,
    pluginFailed: tool.verdict === "broken" && !findings.some(isError),
    faults: findings.filter((found) => found !== uncovered && found !== unread),
    facts: tool.facts ?? factsInEarlierReport(tool, plugin, forms),
    strictParameters: part?.strictParameters === true || (unread !== undefined && isError(unread)),
    // Nothing makes up for what a whole suite missed: that `check` can call a tool does not give it a probe.
    owedBy: isCutShort ? "nobody" : part ? "parts" : coverageJudged && uncovered ? "itself" : "any",
    // A part that judged coverage knew the form of each of its projects, so its own demand stands.
    owedForms: !coverageJudged ? forms : tool.verdict === "dispatched" ? [] : (uncovered?.forms ?? forms),
  };
}

/** Reports of 0.1.0 store no facts, so those are read back from a tool's verdict and its calls. */
function factsInEarlierReport(tool: ToolReport, plugin: PluginReport, forms: Form[]): ToolFacts {
  const { verdict, note, dispatchedIn, calls = [], standIn = false } = tool;
  const dispatched = dispatchedIn ?? (verdict === "dispatched" ? forms : []);
  const hadArguments = calls.some((call) => !isObject(call.arguments) || Object.keys(call.arguments).length > 0);
  return {
    outcomes: [
      ...dispatched.map((form): Outcome => ({ verdict: "dispatched", form, standIn })),
      ...(verdict === "dispatched" && dispatched.length > 0 ? [] : [{ verdict, note, standIn }]),
      ...calls.flatMap((call) =>
        call.verdict === "refused" ? { verdict: call.verdict, note: call.note, standIn } : [],
      ),
    ],
    unread: findingsOf(plugin, tool.name).find(({ parameters }) => parameters)?.parameters,
    showsArguments: tool.weakProof ? false : (verdict === "dispatched" && hadArguments) || undefined,
  };
}
