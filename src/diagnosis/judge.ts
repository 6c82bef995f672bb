import type { Form } from "../evidence/forms.ts";
import { groupBy } from "../system/group-by.ts";
import { unique } from "../system/values.ts";
import { type Account, dispatchedForms, outcomesOf, type ToolAccount } from "./account/account.ts";
import { accountOfRun, type RunEvidence } from "./account/observed.ts";
import { accountsOfParts, type PartsEvidence } from "./account/reported.ts";
import { type Finding, isError, type Verdict } from "./finding.ts";
import { type JudgedHandler, judgeHandlers } from "./handler/verdicts.ts";
import { withUnreadInAll } from "./plugin/conformance.ts";
import { checkCoverage } from "./plugin/coverage.ts";
import { type ToolProof, toolProof } from "./plugin/proof.ts";

export interface JudgedTool extends ToolProof {
  name: string;
  verdict: Verdict;
  description?: string;
  /** Why it was refused or unprobed. */
  note?: string;
  skipped?: boolean;
  /** It is unprobed because it is offered only with settings that were not given. */
  awaitsSettings?: boolean;
  dispatchedIn?: Form[];
  /** It was dispatched, but not in these forms of the run. */
  missingForms?: Form[];
  /** How the witnesses of a call disagreed. That is a problem of the run, whatever the verdict. */
  disagreement?: string;
}

export interface Judgement {
  tools: JudgedTool[];
  /** Absent if it has none. */
  handlers: JudgedHandler[] | undefined;
  findings: Finding[];
}

/** A plugin's verdicts and findings, from what one run observed or from what the parts of a merge saw. */
export function judge(evidence: RunEvidence | PartsEvidence): Judgement {
  const { accounts, declared, unclaimed } = accountsIn(evidence);
  const toolAccounts = accounts.flatMap(({ tools }) => tools);
  const judged = unique([...toolAccounts.map(({ name }) => name), ...declared]).map((name) =>
    judgeTool(
      name,
      toolAccounts.filter((account) => account.name === name),
      unclaimed,
    ),
  );
  const tools = judged.map(({ tool }) => tool);
  const judgedHandlers = judgeHandlers(accounts.flatMap((account) => account.handlers));
  const handlers = judgedHandlers.length > 0 ? judgedHandlers.map(({ handler }) => handler) : undefined;
  const findings = [
    ...eachOnce(accounts.flatMap(({ faults }) => faults)),
    ...judged.flatMap((each) => each.findings),
    ...judgedHandlers.flatMap((each) => eachOnce(each.findings)),
  ];

  const provenNothing =
    !findings.some(isError) &&
    tools.every(({ verdict, disagreement }) => (verdict === "refused" || verdict === "unprobed") && !disagreement);
  const hints = provenNothing ? eachOnce(accounts.flatMap(({ ifNothingProven }) => ifNothingProven ?? [])) : [];
  return { tools, handlers, findings: [...findings, ...hints] };
}

function accountsIn(evidence: RunEvidence | PartsEvidence): {
  accounts: Account[];
  declared: string[];
  unclaimed: boolean;
} {
  return "parts" in evidence
    ? { ...evidence, accounts: accountsOfParts(evidence) }
    : { accounts: [accountOfRun(evidence)], declared: [], unclaimed: evidence.rules.undispatched === "unclaimed" };
}

function judgeTool(
  name: string,
  accounts: ToolAccount[],
  unclaimed: boolean,
): { tool: JudgedTool; findings: Finding[] } {
  const faults = eachOnce(withUnreadInAll(name, accounts));
  const isFaulty = accounts.some(({ pluginFailed }) => pluginFailed) || faults.some(isError);
  const disagreement = accounts.find((account) => account.disagreement)?.disagreement;
  // The call that would have covered it may be the one on which the witnesses disagree.
  const uncovered = isFaulty || disagreement ? undefined : checkCoverage(name, accounts, unclaimed);

  const [dispatch] = outcomesOf(accounts, "dispatched");
  const [refusal] = outcomesOf(accounts, "refused");
  const verdict = isFaulty || uncovered ? "broken" : dispatch ? "dispatched" : refusal ? "refused" : "unprobed";
  const unprobed = verdict === "unprobed" ? accounts.find(({ whyUnprobed }) => whyUnprobed) : undefined;
  const dispatchedIn = dispatchedForms(accounts);
  const missingForms = unique(accounts.flatMap((account) => account.missingForms)).filter(
    (form) => !dispatchedIn.includes(form),
  );
  const tool: JudgedTool = {
    name,
    verdict,
    description: accounts.find(({ description }) => description)?.description,
    note: verdict === "refused" ? refusal?.note : unprobed?.whyUnprobed,
    skipped: (accounts.length > 0 && accounts.every(({ skipped }) => skipped)) || undefined,
    awaitsSettings: unprobed?.awaitsSettings || undefined,
    dispatchedIn,
    missingForms: verdict === "dispatched" && missingForms.length > 0 ? missingForms : undefined,
    disagreement,
    ...toolProof(verdict, accounts),
  };
  return { tool, findings: uncovered ? [...faults, uncovered] : faults };
}

/** Each finding once, with every form in which it was met. */
function eachOnce(findings: Finding[]): Finding[] {
  return groupBy(findings, ({ code, severity, message }) => [code, severity, message]).map((same) => ({
    ...same[0],
    forms: same.every(({ forms }) => forms) ? unique(same.flatMap(({ forms }) => forms ?? [])) : undefined,
  }));
}
