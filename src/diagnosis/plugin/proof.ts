import { outcomesOf, type ToolAccount } from "../account/account.ts";
import type { Proof } from "../call/proof.ts";
import type { Verdict } from "../finding.ts";
import { distinctRequests } from "../requests.ts";

/** What a tool's verdict rests on. */
export interface ToolProof {
  standIn?: boolean;
  requests?: Proof["requests"];
  /** It was dispatched with arguments, which showed in neither a result nor a request. */
  weakProof?: boolean;
}

export function toolProof(verdict: Verdict, accounts: ToolAccount[]): ToolProof {
  const outcomes = verdict === "unprobed" ? [] : outcomesOf(accounts, verdict);
  const unaidedForms = outcomes.filter(({ standIn }) => !standIn).map(({ form }) => form);
  const requests = distinctRequests(accounts.flatMap((account) => account.requests));
  const shown = accounts.flatMap(({ showsArguments }) => showsArguments ?? []);
  return {
    standIn: outcomes.some(({ form }) => !unaidedForms.includes(form)) || undefined,
    requests: requests.length > 0 ? requests : undefined,
    weakProof: (verdict === "dispatched" && shown.length > 0 && !shown.includes(true)) || undefined,
  };
}
