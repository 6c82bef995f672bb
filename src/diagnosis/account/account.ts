import type { Form } from "../../evidence/forms.ts";
import type { HandlerName } from "../../evidence/handler.ts";
import type { SourceLocation } from "../../evidence/plugin.ts";
import { unique } from "../../system/values.ts";
import type { Proof } from "../call/proof.ts";
import type { Finding, Verdict } from "../finding.ts";

/** What one run can tell of a plugin. A run under way and a stored report give the same, so one judge hears both. */
export interface Account {
  /** Those that concern the whole plugin. */
  faults: Finding[];
  tools: ToolAccount[];
  handlers: HandlerAccount[];
  /** What would take the plugin further, where the run is one that gives such hints. */
  ifNothingProven: Finding | undefined;
}

export interface ToolAccount {
  name: string;
  description: string | undefined;
  skipped: boolean;
  awaitsSettings: boolean;
  whyUnprobed: string | undefined;
  location: SourceLocation | undefined;
  /** Its whole plugin is not running. */
  pluginFailed: boolean;
  /** All but a lack of coverage, which no single account can tell. */
  faults: Finding[];
  /** A parameter that no account read is an error, although this one only warns of it. */
  strictParameters: boolean;
  outcomes: Outcome[];
  disagreement: string | undefined;
  /** Who must dispatch it: nobody, this run by itself, the parts of its suite together, or any of the runs. */
  owedBy: "nobody" | "itself" | "parts" | "any";
  /** The forms in which a dispatch is owed. */
  owedForms: Form[];
  /** The forms of the run in which it was not dispatched, owed or not. */
  missingForms: Form[];
  requests: Proof["requests"];
  /** Whether the arguments showed in a result or a request. Absent if it was sent none. */
  showsArguments: boolean | undefined;
}

export interface HandlerAccount extends HandlerName {
  /** Before coverage is judged. */
  verdict: Verdict;
  note: string | undefined;
  standIn: boolean;
  skipped: boolean;
  faults: Finding[];
  /** A probe must dispatch it. */
  isOwed: boolean;
  /** No other part of the suite is still to come. */
  isOwedNow: boolean;
}

/** What became of some calls. With no `form`, it is not known in which, or it holds for all. */
export interface Outcome {
  verdict: Verdict;
  form?: Form;
  standIn: boolean;
  note?: string;
}

export function outcomesOf(accounts: ToolAccount[], verdict: Verdict): Outcome[] {
  return accounts.flatMap(({ outcomes }) => outcomes).filter((outcome) => outcome.verdict === verdict);
}

export function dispatchedForms(accounts: ToolAccount[]): Form[] {
  return unique(outcomesOf(accounts, "dispatched").flatMap(({ form }) => form ?? []));
}
