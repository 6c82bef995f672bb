import type { Form } from "../../evidence/forms.ts";
import { isObject } from "../../system/values.ts";
import { type Finding, finding, isError, type Verdict } from "../finding.ts";
import type { JudgedHandler } from "../handler/verdicts.ts";
import type { JudgedTool } from "../judge.ts";
import type { Account, HandlerAccount, Outcome, ToolAccount } from "./account.ts";

/** What the parts of a merge saw of a plugin. */
export interface PartsEvidence {
  parts: PluginInPart[];
  /** The tools in its manifest, of which no part may have seen any. */
  declared: string[];
  /** No project of the suite names the plugin. */
  unclaimed: boolean;
  /** One of its probes may never have got to run, so a tool with no call means nothing. */
  isCutShort?: boolean;
}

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

type ReportedTool = JudgedTool & { calls?: { verdict: Verdict; form: Form; arguments?: unknown; note?: string }[] };

export function accountsOfParts({ parts, isCutShort }: PartsEvidence): Account[] {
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
  const findings = part.plugin.findings.map(({ known: _known, ...found }) => finding(found.code, found));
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
  const uncovered = findings.find(({ code }) => code === "never-dispatched");
  return {
    name: tool.name,
    description: tool.description,
    skipped: tool.skipped === true,
    awaitsSettings: tool.awaitsSettings === true,
    whyUnprobed: tool.verdict === "unprobed" ? tool.note : undefined,
    location: uncovered?.location,
    pluginFailed: tool.verdict === "broken" && !findings.some(isError),
    faults: findings.filter((found) => found !== uncovered),
    strictParameters,
    outcomes: outcomesIn(tool, forms),
    disagreement: tool.disagreement,
    // Nothing makes up for what a whole suite missed: that `check` can call a tool does not give it a probe.
    owedBy: isPart ? "parts" : coverageJudged && uncovered ? "itself" : "any",
    // A part that judged coverage knew the form of each of its projects, so its own demand stands.
    owedForms: !coverageJudged ? forms : tool.verdict === "dispatched" ? [] : (uncovered?.forms ?? forms),
    missingForms: tool.missingForms ?? [],
    requests: tool.requests ?? [],
    showsArguments: tool.weakProof ? false : (tool.verdict === "dispatched" && wasSentArguments(tool)) || undefined,
  };
}

function outcomesIn(
  { verdict, note, dispatchedIn, calls = [], standIn = false }: ReportedTool,
  forms: Form[],
): Outcome[] {
  const dispatched = dispatchedIn ?? (verdict === "dispatched" ? forms : []);
  return [
    ...dispatched.map((form): Outcome => ({ verdict: "dispatched", form, standIn })),
    ...(verdict === "dispatched" && dispatched.length > 0 ? [] : [{ verdict, note, standIn }]),
    ...calls.flatMap((call) => (call.verdict === "refused" ? { verdict: call.verdict, note: call.note, standIn } : [])),
  ];
}

function wasSentArguments({ calls = [] }: ReportedTool): boolean {
  return calls.some((call) => !isObject(call.arguments) || Object.keys(call.arguments).length > 0);
}
