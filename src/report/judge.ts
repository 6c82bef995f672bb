import { find } from "../diagnosis/find.ts";
import { distinctRequests } from "../diagnosis/tally.ts";
import { handlerLabel } from "../evidence/handler.ts";
import {
  type Account,
  dispatchedForms,
  type HandlerAccount,
  outcomesOf,
  type ToolAccount,
  type ToolFacts,
  unreadInAll,
} from "../rules/account.ts";
import { type Finding, isError, verdictOf } from "../rules/finding.ts";
import { coverageRules, handlerCoverageRules } from "../rules/table/suite.ts";
import { type Group, groupBy } from "../system/group-by.ts";
import { unique } from "../system/values.ts";
import { unlessEmpty } from "./lookup.ts";
import type { HandlerReport, PluginReport, ToolReport } from "./schema.ts";

type Judgement = Pick<PluginReport, "tools" | "handlers"> & { findings: Finding[] };

/** What the suite says of a plugin, whatever the accounts have. */
interface Claims {
  /** The tools in its manifest, of which no part may have seen any. */
  declared?: string[];
  /** No project of the suite names the plugin. */
  unclaimed: boolean;
}

/** A plugin's verdicts and findings, from the account of one run or from those of a merge's parts. */
export function judge(accounts: Account[], { declared = [], unclaimed }: Claims): Judgement {
  const ofTools = accounts.flatMap((account) => account.tools);
  const accountsOf = (tool: string): ToolAccount[] => ofTools.filter(({ name }) => name === tool);
  const names = unique([...ofTools.map(({ name }) => name), ...declared]);
  const tools = names.map((name) => judgeTool(name, accountsOf(name), unclaimed));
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
  // One part of a merge may have run a tool that another could not.
  const hasRun = tools.some(({ tool }) => tool.verdict === "refused");
  const unproven = accounts.flatMap(({ ifNothingProven }) => ifNothingProven ?? []);
  const hints = provenNothing ? eachOnce(unproven.filter((found) => !(hasRun && isError(found)))) : [];
  return {
    tools: tools.map(({ tool }) => tool),
    handlers: unlessEmpty(handlers.map(({ handler }) => handler)),
    findings: [...findings, ...hints],
  };
}

function judgeTool(
  name: string,
  accounts: ToolAccount[],
  unclaimed: boolean,
): { tool: ToolReport; findings: Finding[] } {
  const isStrict = accounts.some(({ strictParameters }) => strictParameters);
  const faults = underStrictParameters(eachOnce(accounts.flatMap((account) => account.faults)), isStrict);
  const ofPlugin = accounts.some(({ pluginFailed }) => pluginFailed) && "broken";
  const place = { tool: name, location: accounts.find(({ location }) => location)?.location };
  const isSound = !ofPlugin && !faults.some(isError);
  const overAll = isSound ? find(coverageRules, { accounts, unclaimed }, undefined, place) : [];
  const isWhole = accounts.every(({ awaitsParts }) => !awaitsParts);
  const findings = [...underStrictParameters(overAll, isStrict && isWhole), ...faults];

  const [refusal] = outcomesOf(accounts, "refused");
  const verdict = verdictOf(findings, [ofPlugin, outcomesOf(accounts, "dispatched")[0]?.verdict, refusal?.verdict]);
  const unprobed = verdict === "unprobed" ? accounts.find(({ whyUnprobed }) => whyUnprobed) : undefined;
  const dispatchedIn = dispatchedForms(accounts);
  const missingForms = unique(accounts.flatMap((account) => account.missingForms ?? [])).filter(
    (form) => !dispatchedIn.includes(form),
  );
  const decisive = verdict === "unprobed" ? [] : outcomesOf(accounts, verdict);
  const unaidedForms = decisive.filter(({ standIn }) => !standIn).map(({ form }) => form);
  const facts = joinedFacts(accounts);
  const tool: ToolReport = {
    name,
    verdict,
    description: accounts.find(({ description }) => description)?.description,
    note: verdict === "refused" ? refusal?.note : unprobed?.whyUnprobed,
    skipped: (accounts.length > 0 && accounts.every(({ skipped }) => skipped)) || undefined,
    awaitsSettings: unprobed?.awaitsSettings || undefined,
    dispatchedIn,
    missingForms: verdict === "dispatched" ? unlessEmpty(missingForms) : undefined,
    disagreement: accounts.find(({ disagreement }) => disagreement)?.disagreement,
    standIn: decisive.some(({ form }) => !unaidedForms.includes(form)) || undefined,
    requests: unlessEmpty(distinctRequests(accounts.flatMap(({ requests = [] }) => requests))),
    weakProof: (verdict === "dispatched" && facts.showsArguments === false) || undefined,
    unaudited: (verdict === "dispatched" && decisive.every(({ unaudited }) => unaudited)) || undefined,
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
  const shown = accounts.flatMap(({ facts }) => facts.showsArguments ?? []);
  return {
    outcomes: groupBy(outcomes, (each) => ({ ...each, note: "" })).map(([first]) => first),
    unread: unlessEmpty(unreadInAll(accounts)),
    showsArguments: shown.length > 0 ? shown.includes(true) : undefined,
  };
}

function judgeHandlerAccounts(accounts: Group<HandlerAccount>): { handler: HandlerReport; findings: Finding[] } {
  const reached = accounts.map((account) => account.verdict);
  const { kind, name, verdict, note, standIn } = accounts[reached.indexOf(verdictOf([], reached))] ?? accounts[0];
  const uncovered = find(handlerCoverageRules, { accounts, note }, undefined, { handler: { kind, name } });
  return {
    handler: {
      kind,
      name,
      verdict: verdictOf(uncovered, reached),
      note: verdict === "refused" || verdict === "unprobed" ? note : undefined,
      skipped: accounts.every(({ skipped }) => skipped) || undefined,
      standIn: standIn || undefined,
      needsProbe: accounts.some(({ needsProbe }) => needsProbe) || undefined,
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
