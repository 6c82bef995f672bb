import type { Form } from "../evidence/forms.ts";
import type { Account, HandlerAccount, ToolAccount, ToolFacts } from "../rules/account.ts";
import { type Finding, isError } from "../rules/finding.ts";
import { fitted } from "../wording/format.ts";
import type { JudgedHandler, JudgedTool } from "./judge.ts";

/** A plugin in the report of one part. */
export interface PluginInPart {
  plugin: { tools: ReportedTool[]; handlers?: JudgedHandler[]; findings: (Finding & { known?: boolean })[] };
  /** The forms in which the part was to probe the plugin. */
  forms: Form[];
  /** The part has itself checked that each tool was dispatched in each form. */
  coverageJudged: boolean;
  /** It is from a `--project` or `--shard` run, and not from `check`, a whole suite or an earlier merge. */
  isPart: boolean;
  /** A parameter that no part read is an error. */
  strictParameters: boolean;
}

type ReportedTool = JudgedTool & { facts: ToolFacts };

/** With `isCutShort`, one of the plugin's probes may never have got to run, so a tool with no call means nothing. */
export function accountsOfParts(parts: PluginInPart[], isCutShort: boolean): Account[] {
  const accounts = parts.map(accountOfPart);
  if (!isCutShort) return accounts;
  return accounts.map((account) => ({
    ...account,
    tools: account.tools.map((tool) => ({ ...tool, owedBy: "nobody" })),
    handlers: account.handlers.map((handler) => ({ ...handler, isOwedNow: false })),
  }));
}

function accountOfPart(part: PluginInPart): Account {
  // A part's baseline does not speak for the merge.
  const findings = part.plugin.findings.map(({ known: _known, ...found }) => ({ ...found, fix: fitted(found.fix) }));
  const general = findings.filter(({ tool, handler }) => tool === undefined && !handler);
  return {
    faults: general.filter(({ code }) => code !== "nothing-proven"),
    ifNothingProven: general.find(({ code }) => code === "nothing-proven"),
    handlers: (part.plugin.handlers ?? []).map((handler) => accountOfHandler(handler, findings)),
    tools: part.plugin.tools.map((tool) =>
      accountOfTool(
        tool,
        findings.filter((found) => found.tool === tool.name),
        part,
      ),
    ),
  };
}

/** Any part's probe covers a handler, so the merge judges that anew. */
function accountOfHandler(handler: JudgedHandler, findings: Finding[]): HandlerAccount {
  const { kind, name, verdict, note, standIn = false, skipped = false, needsProbe = false } = handler;
  const own = findings.filter((found) => found.handler?.kind === kind && found.handler.name === name);
  const faults = own.filter(({ code }) => code !== "never-dispatched");
  const before = faults.length < own.length ? "unprobed" : verdict;
  return { kind, name, verdict: before, note, standIn, skipped, faults, isOwed: needsProbe, isOwedNow: needsProbe };
}

function accountOfTool(tool: ReportedTool, findings: Finding[], part: PluginInPart): ToolAccount {
  const { forms, coverageJudged, isPart, strictParameters } = part;
  // The merge judges these anew, over the facts of all parts.
  const [uncovered, unread] = ["never-dispatched", "parameter-unread"].map((code) =>
    findings.find((found) => found.code === code),
  );
  return {
    name: tool.name,
    description: tool.description,
    skipped: tool.skipped === true,
    awaitsSettings: tool.awaitsSettings === true,
    whyUnprobed: tool.verdict === "unprobed" ? tool.note : undefined,
    location: (uncovered ?? unread)?.location,
    pluginFailed: tool.verdict === "broken" && !findings.some(isError),
    faults: findings.filter((found) => found !== uncovered && found !== unread),
    facts: tool.facts,
    strictParameters: strictParameters || (unread !== undefined && isError(unread)),
    disagreement: tool.disagreement,
    // Nothing makes up for what a whole suite missed: that `check` can call a tool does not give it a probe.
    owedBy: isPart ? "parts" : coverageJudged && uncovered ? "itself" : "any",
    // A part that judged coverage knew the form of each of its projects, so its own demand stands.
    owedForms: !coverageJudged ? forms : tool.verdict === "dispatched" ? [] : (uncovered?.forms ?? forms),
    missingForms: tool.missingForms ?? [],
    requests: tool.requests ?? [],
  };
}
