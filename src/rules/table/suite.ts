import type { Form } from "../../evidence/forms.ts";
import { groupBy } from "../../system/group-by.ts";
import { unique } from "../../system/values.ts";
import { dispatchedForms, type HandlerAccount, outcomesOf, type ToolAccount, unreadInAll } from "../account.ts";
import type { FailedHandlerProbe, FailedProbe, JudgedCall } from "../facts.ts";
import { rulesOver } from "../rule.ts";

const probes = rulesOver<{ plugin: string; failed: FailedProbe[]; failedOnHandlers: FailedHandlerProbe[] }>();
const ofTool = rulesOver<{ accounts: ToolAccount[]; unclaimed: boolean }>();
const ofPlugin = rulesOver<Unproven>();
const ofHandler = rulesOver<{ accounts: HandlerAccount[]; note: string | undefined }>();

/** For the tests that failed although no call shows a fault. */
export const probeRules = {
  "undeclared-tool/probed": probes.error(({ plugin, failed }) => {
    const names = unique(
      failed.flatMap(({ unlistedIn, rejected }) => (unlistedIn === plugin && rejected?.evidence.tool) || []),
    );
    return names.length > 0 ? { names } : undefined;
  }),
  // One finding for each tool, or set of tools, that failed probes point at.
  "probe-failed/tools": probes.error(({ plugin, failed }) => {
    const own = failed.filter((probe) => !probe.unlistedIn && suspectsOf(probe).some((call) => call.plugin === plugin));
    return groupBy(own, (probe) => toolsOf(suspectsOf(probe)).toSorted()).map((same) => {
      const [{ title, failure, location }] = same;
      const tools = toolsOf(suspectsOf(same[0]));
      const last = tools.length > 1 ? undefined : suspectsOf(same[0]).at(-1);
      const forms = unique(same.flatMap(suspectsOf).map(({ evidence }) => evidence.form));
      return {
        title,
        failure,
        tools,
        verdict: last?.verdict,
        tool: last?.evidence.tool,
        stages: last?.stages,
        location,
        forms,
      };
    });
  }),
  "probe-failed/handler": probes.error(({ plugin, failedOnHandlers }) =>
    groupBy(
      failedOnHandlers.filter((probe) => probe.plugin === plugin),
      ({ handler }) => handler,
    ).map(([{ title, failure, handler, location }]) => ({ title, failure, handler, location })),
  ),
};

/** For a tool that is not broken anyway, over all accounts of it: one of a run, or those of a merge's parts. */
export const coverageRules = {
  "parameter-unread": ofTool.warning(({ accounts }) => {
    const parameters = unreadInAll(accounts);
    return parameters.length > 0 ? { parameters, forms: dispatchedForms(accounts) } : undefined;
  }),
  "never-dispatched/tool": ofTool.error<Gap & { unclaimed: boolean }>(({ accounts, unclaimed }) => {
    // With no account at all, the part that was to probe the tool is missing.
    if (accounts.length === 0) return { unclaimed };
    // The call that would have covered it may be the one on which the witnesses disagree.
    if (accounts.some(({ disagreement }) => disagreement)) return undefined;
    const debtors = [
      accounts.filter(({ owedBy }) => owedBy !== "nobody"),
      accounts.filter(({ owedBy }) => owedBy === "parts"),
      ...accounts.filter(({ owedBy }) => owedBy === "itself").map((account) => [account]),
    ];
    const gap = debtors.map(gapIn).find(Boolean);
    const forms = gap?.missingForms ?? unique(accounts.flatMap(({ owedForms }) => owedForms));
    return gap && { ...gap, unclaimed: unclaimed && !gap.missingForms, forms };
  }),
};

export const handlerCoverageRules = {
  // That `check` has run it does not give it a probe.
  "never-dispatched/handler": ofHandler.error(({ accounts, note }) =>
    accounts.some(({ isOwedNow }) => isOwedNow) &&
    accounts.every(({ needsProbe, verdict }) => !needsProbe || verdict === "refused" || verdict === "unprobed")
      ? { note }
      : undefined,
  ),
};

/** For a plugin in `check` of which no tool was dispatched or broken. */
export const proofRules = {
  "nothing-proven": ofPlugin.warning((unproven) => (isNeverRun(unproven) ? undefined : unproven)),
  "nothing-proven/never-ran": ofPlugin.error((unproven) => (isNeverRun(unproven) ? unproven : undefined)),
};

export interface Unproven {
  tools: number;
  firstRefused: string | undefined;
  /** The first tool that was meant to run: one that is neither skipped, nor left out by `--tool`, nor denied on purpose. */
  firstOwed: string | undefined;
  /** How many of the refused tools sent a request. */
  senders: number;
  /** The hosts of their own choice that they were kept from. */
  hosts: string[];
}

export interface Gap {
  refusedOnly?: boolean;
  /** Present if the tool was dispatched in other forms. */
  missingForms?: Form[];
}

function isNeverRun({ firstRefused, firstOwed }: Unproven): boolean {
  return firstRefused === undefined && firstOwed !== undefined;
}

function gapIn(accounts: ToolAccount[]): Gap | undefined {
  if (accounts.every(({ skipped }) => skipped)) return undefined;
  if (outcomesOf(accounts, "dispatched").length === 0)
    return { refusedOnly: outcomesOf(accounts, "refused").length > 0 };
  const dispatchedIn = dispatchedForms(accounts);
  const missingForms = unique(accounts.flatMap(({ owedForms }) => owedForms)).filter(
    (form) => !dispatchedIn.includes(form),
  );
  return missingForms.length > 0 ? { missingForms } : undefined;
}

/** A read-back also fails for what an earlier call left undone, so a matcher clears only the calls after its own. */
function suspectsOf({ calls, rejected }: FailedProbe): JudgedCall[] {
  const upToRejected = rejected ? calls.slice(0, calls.indexOf(rejected) + 1) : calls;
  return toolsOf(upToRejected).length === 1 ? upToRejected : calls;
}

function toolsOf(calls: JudgedCall[]): string[] {
  return unique(calls.map(({ evidence }) => evidence.tool));
}
