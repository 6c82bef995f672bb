import type { Form } from "../evidence/forms.ts";
import { handlerLabel, type HandlerName } from "../evidence/handler.ts";
import type { Proof } from "../evidence/proof.ts";
import {
  type Account,
  dispatchedForms,
  type HandlerAccount,
  outcomesOf,
  type ToolAccount,
  type ToolFacts,
  unreadInAll,
} from "../rules/account.ts";
import { type Finding, isError, type Verdict, verdictOf } from "../rules/finding.ts";
import { coverageRules, handlerCoverageRules } from "../rules/table/suite.ts";
import { type Group, groupBy } from "../system/group-by.ts";
import { unique } from "../system/values.ts";
import { find } from "./find.ts";
import { distinctRequests } from "./requests.ts";

export interface JudgedTool {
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
  standIn?: boolean;
  requests?: Proof["requests"];
  /** It was dispatched with arguments, which showed in neither a result nor a request. */
  weakProof?: boolean;
  /** Absent in a report of an earlier release. */
  facts?: ToolFacts;
}

export interface JudgedHandler extends HandlerName {
  verdict: Verdict;
  /** Why it was refused or unprobed. */
  note?: string;
  skipped?: boolean;
  standIn?: boolean;
  /** The suite's settings want a probe for it. */
  needsProbe?: boolean;
}

export interface Judgement {
  tools: JudgedTool[];
  /** Absent if it has none. */
  handlers: JudgedHandler[] | undefined;
  findings: Finding[];
}

/** What the suite says of a plugin, whatever the accounts have. */
interface Claims {
  /** The tools in its manifest, of which no part may have seen any. */
  declared?: string[];
  /** No project of the suite names the plugin. */
  unclaimed: boolean;
}

const PRECEDENCE: Verdict[] = ["broken", "dispatched", "refused", "unprobed"];

/** A plugin's verdicts and findings, from the account of one run or from those of a merge's parts. */
export function judge(accounts: Account[], { declared = [], unclaimed }: Claims): Judgement {
  const byName = new Map(
    groupBy(
      accounts.flatMap(({ tools }) => tools),
      ({ name }) => name,
    ).map((same) => [same[0].name, same]),
  );
  const tools = unique([...byName.keys(), ...declared]).map((name) =>
    judgeTool(name, byName.get(name) ?? [], unclaimed),
  );
  const handlers = groupBy(
    accounts.flatMap((account) => account.handlers),
    handlerLabel,
  ).map(judgeHandlerAccounts);
  const findings = [
    ...eachOnce(accounts.flatMap(({ faults }) => faults)),
    ...[...tools, ...handlers].flatMap((each) => each.findings),
  ];
  const provenNothing =
    !findings.some(isError) &&
    tools.every(({ tool }) => (tool.verdict === "refused" || tool.verdict === "unprobed") && !tool.disagreement);
  const hints = provenNothing ? eachOnce(accounts.flatMap(({ ifNothingProven }) => ifNothingProven ?? [])) : [];
  return {
    tools: tools.map(({ tool }) => tool),
    handlers: handlers.length > 0 ? handlers.map(({ handler }) => handler) : undefined,
    findings: [...findings, ...hints],
  };
}

function judgeTool(
  name: string,
  accounts: ToolAccount[],
  unclaimed: boolean,
): { tool: JudgedTool; findings: Finding[] } {
  const isStrict = accounts.some(({ strictParameters }) => strictParameters);
  const faults = underStrictParameters(eachOnce(accounts.flatMap((account) => account.faults)), isStrict);
  const pluginFailure = accounts.some(({ pluginFailed }) => pluginFailed) ? [{ severity: "error" as const }] : [];
  const place = { tool: name, location: accounts.find(({ location }) => location)?.location };
  const isSound = ![...pluginFailure, ...faults].some(isError);
  const overAll = isSound ? find(coverageRules, { accounts, unclaimed }, undefined, place) : [];
  const isWhole = accounts.every(({ awaitsParts }) => !awaitsParts);
  const findings = [...underStrictParameters(overAll, isStrict && isWhole), ...faults];

  const [refusal] = outcomesOf(accounts, "refused");
  const verdict = verdictOf([...pluginFailure, ...findings], {
    hasRun: refusal !== undefined,
    hasSucceeded: outcomesOf(accounts, "dispatched").length > 0,
  });
  const unprobed = verdict === "unprobed" ? accounts.find(({ whyUnprobed }) => whyUnprobed) : undefined;
  const dispatchedIn = dispatchedForms(accounts);
  const missingForms = unique(accounts.flatMap((account) => account.missingForms)).filter(
    (form) => !dispatchedIn.includes(form),
  );
  const decisive = verdict === "unprobed" ? [] : outcomesOf(accounts, verdict);
  const unaidedForms = decisive.filter(({ standIn }) => !standIn).map(({ form }) => form);
  const requests = distinctRequests(accounts.flatMap((account) => account.requests));
  const facts = joinedFacts(accounts);
  const tool: JudgedTool = {
    name,
    verdict,
    description: accounts.find(({ description }) => description)?.description,
    note: verdict === "refused" ? refusal?.note : unprobed?.whyUnprobed,
    skipped: (accounts.length > 0 && accounts.every(({ skipped }) => skipped)) || undefined,
    awaitsSettings: unprobed?.awaitsSettings || undefined,
    dispatchedIn,
    missingForms: verdict === "dispatched" && missingForms.length > 0 ? missingForms : undefined,
    disagreement: accounts.find(({ disagreement }) => disagreement)?.disagreement,
    standIn: decisive.some(({ form }) => !unaidedForms.includes(form)) || undefined,
    requests: requests.length > 0 ? requests : undefined,
    weakProof: (verdict === "dispatched" && facts.showsArguments === false) || undefined,
    facts,
  };
  return { tool, findings };
}

function underStrictParameters(findings: Finding[], isStrict: boolean): Finding[] {
  return findings.map((found) =>
    isStrict && found.code.startsWith("parameter-") ? { ...found, severity: "error" } : found,
  );
}

function joinedFacts(accounts: ToolAccount[]): ToolFacts {
  const outcomes = accounts.flatMap(({ facts }) => facts.outcomes);
  const unread = unreadInAll(accounts);
  const shown = accounts.flatMap(({ facts }) => facts.showsArguments ?? []);
  return {
    outcomes: groupBy(outcomes, ({ verdict, form, standIn }) => [verdict, form, standIn]).map(([first]) => first),
    unread: unread.length > 0 ? unread : undefined,
    showsArguments: shown.length > 0 ? shown.includes(true) : undefined,
  };
}

function judgeHandlerAccounts(accounts: Group<HandlerAccount>): { handler: JudgedHandler; findings: Finding[] } {
  const { kind, name, verdict, note, standIn } =
    PRECEDENCE.map((wanted) => accounts.find((account) => account.verdict === wanted)).find(Boolean) ?? accounts[0];
  const uncovered = find(handlerCoverageRules, { accounts, verdict, note }, undefined, { handler: { kind, name } });
  return {
    handler: {
      kind,
      name,
      verdict: uncovered.length > 0 ? "broken" : verdict,
      note: verdict === "refused" || verdict === "unprobed" ? note : undefined,
      skipped: accounts.every(({ skipped }) => skipped) || undefined,
      standIn: standIn || undefined,
      needsProbe: accounts.some(({ isOwed }) => isOwed) || undefined,
    },
    findings: eachOnce([...accounts.flatMap(({ faults }) => faults), ...uncovered]),
  };
}

/** Each finding once, with every form in which it was met. */
function eachOnce(findings: Finding[]): Finding[] {
  return groupBy(findings, ({ code, severity, message }) => [code, severity, message]).map((same) => ({
    ...same[0],
    forms: same.every(({ forms }) => forms) ? unique(same.flatMap(({ forms }) => forms ?? [])) : undefined,
  }));
}
