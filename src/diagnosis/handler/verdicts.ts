import { type HandlerName, handlerLabel } from "../../evidence/handler.ts";
import { type Group, groupBy } from "../../system/group-by.ts";
import { quoted } from "../../system/values.ts";
import type { HandlerAccount } from "../account/account.ts";
import { type Finding, finding, type Verdict } from "../finding.ts";
import { named } from "./runs.ts";

export interface JudgedHandler extends HandlerName {
  verdict: Verdict;
  /** Why it was refused or unprobed. */
  note?: string;
  skipped?: boolean;
  standIn?: boolean;
  /** The suite's settings want a probe for it. */
  needsProbe?: boolean;
}

const PRECEDENCE: Verdict[] = ["broken", "dispatched", "refused", "unprobed"];

/** Each handler's verdict over all accounts of it. */
export function judgeHandlers(accounts: HandlerAccount[]): { handler: JudgedHandler; findings: Finding[] }[] {
  return groupBy(accounts, handlerLabel).map(judgeOne);
}

function judgeOne(accounts: Group<HandlerAccount>): { handler: JudgedHandler; findings: Finding[] } {
  const [first] = accounts;
  const { kind, name, verdict, note, standIn } =
    PRECEDENCE.map((wanted) => accounts.find((account) => account.verdict === wanted)).find(Boolean) ?? first;
  const isUnproven = verdict === "refused" || verdict === "unprobed";
  const uncovered = isUnproven && accounts.some(({ isOwedNow }) => isOwedNow) ? [neverRun({ kind, name }, note)] : [];
  return {
    handler: {
      kind,
      name,
      verdict: uncovered.length > 0 ? "broken" : verdict,
      note: isUnproven ? note : undefined,
      skipped: accounts.every(({ skipped }) => skipped) || undefined,
      standIn: standIn || undefined,
      needsProbe: accounts.some(({ isOwed }) => isOwed) || undefined,
    },
    findings: [...accounts.flatMap(({ faults }) => faults), ...uncovered],
  };
}

function neverRun(handler: HandlerName, note = ""): Finding {
  const { kind, name } = handler;
  const probe =
    kind === "hook"
      ? `a test that expects toHaveFiredHook(${quoted([name])})`
      : `a test that calls  probe.${kind}(${quoted([kind === "command" ? `/${name}` : name])})`;
  const skip = `handlers: { ${quoted([handlerLabel(handler)])}: { skip: "<reason>" } }`;
  return finding("never-dispatched", {
    handler,
    message: `The ${named(handler)} was never dispatched in this run. ${note}`.trim(),
    fix: `${kind === "service" ? "give it what it needs to start" : `add ${probe}`}, or set  ${skip}`,
  });
}
