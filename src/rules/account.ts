import { z } from "zod";
import { allForms, type Form } from "../evidence/forms.ts";
import type { HandlerName } from "../evidence/handler.ts";
import type { SourceLocation } from "../evidence/plugin.ts";
import { unique } from "../system/values.ts";
import type { Proof } from "../evidence/proof.ts";
import { type Finding, type Verdict, verdicts } from "./finding.ts";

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
  description?: string;
  skipped?: boolean;
  awaitsSettings?: boolean;
  whyUnprobed: string | undefined;
  location: SourceLocation | undefined;
  /** Its whole plugin is not running. */
  pluginFailed: boolean;
  /** All but those that no single account can tell, such as a lack of coverage. */
  faults: Finding[];
  facts: ToolFacts;
  /** A finding on its parameters is an error. */
  strictParameters: boolean;
  /** Another part of the suite may yet read a parameter. */
  awaitsParts?: boolean;
  disagreement?: string;
  /** Who must dispatch it: nobody, this run by itself, the parts of its suite together, or any of the runs. */
  owedBy: "nobody" | "itself" | "parts" | "any";
  /** The forms in which a dispatch is owed. */
  owedForms: Form[];
  /** The forms of the run in which it was not dispatched, owed or not. */
  missingForms?: Form[];
  requests?: Proof["requests"];
}

export interface HandlerAccount extends HandlerName {
  /** Before coverage is judged. */
  verdict: Verdict;
  /** Why it was refused or unprobed. */
  note?: string;
  standIn?: boolean;
  skipped?: boolean;
  faults: Finding[];
  /** A probe must dispatch it. */
  needsProbe?: boolean;
  /** No other part of the suite is still to come. */
  isOwedNow?: boolean;
}

/** What became of some calls. With no `form`, it is not known in which, or it holds for all. */
const outcome = z.object({
  verdict: z.enum(verdicts),
  form: z.enum(allForms).optional(),
  standIn: z.boolean(),
  unaudited: z.boolean().optional(),
  note: z.string().optional(),
});

/** What calls showed of a tool. A report stores this, so that a merge is judged from the same facts as a run. */
export const toolFacts = z.object({
  outcomes: z.array(outcome),
  /** The parameters that its calls had a fair chance to read, and did not. */
  unread: z.array(z.string()).optional(),
  /** Whether the arguments showed in a result or a request. Absent if it was sent none. */
  showsArguments: z.boolean().optional(),
});

export type Outcome = z.output<typeof outcome>;
export type ToolFacts = z.output<typeof toolFacts>;

export function outcomesOf(accounts: ToolAccount[], verdict: Verdict): Outcome[] {
  return accounts.flatMap(({ facts }) => facts.outcomes).filter((each) => each.verdict === verdict);
}

export function dispatchedForms(accounts: ToolAccount[]): Form[] {
  return unique(outcomesOf(accounts, "dispatched").flatMap(({ form }) => form ?? []));
}

/** A parameter is unread only if each account that dispatched the tool left it unread. */
export function unreadInAll(accounts: ToolAccount[]): string[] {
  const witnesses = accounts.filter((account) => outcomesOf([account], "dispatched").length > 0);
  const [first = [], ...others] = witnesses.map(({ facts }) => facts.unread ?? []);
  return first.filter((name) => others.every((unread) => unread.includes(name)));
}
