import type { Form } from "../../evidence/forms.ts";
import { quoted, unique } from "../../system/values.ts";
import { dispatchedForms, outcomesOf, type ToolAccount } from "../account/account.ts";
import { type Finding, finding } from "../finding.ts";

interface Gap {
  refusedOnly?: boolean;
  unclaimed?: boolean;
  missingForms?: Form[];
}

/** With no account at all, the part that was to probe the tool is missing. */
export function checkCoverage(tool: string, accounts: ToolAccount[], unclaimed: boolean): Finding | undefined {
  if (accounts.length === 0) return neverDispatched(tool, { unclaimed });
  const debtors = [
    accounts.filter(({ owedBy }) => owedBy !== "nobody"),
    accounts.filter(({ owedBy }) => owedBy === "parts"),
    ...accounts.filter(({ owedBy }) => owedBy === "itself").map((account) => [account]),
  ];
  const gap = debtors.map(gapIn).find(Boolean);
  if (!gap) return undefined;
  const forms = gap.missingForms ?? unique(accounts.flatMap(({ owedForms }) => owedForms));
  return {
    ...neverDispatched(tool, gap.missingForms ? gap : { ...gap, unclaimed }),
    forms: forms.length > 0 ? forms : undefined,
    location: accounts.find(({ location }) => location)?.location,
  };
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

/** `missingForms` is given when the tool was dispatched in other forms. */
export function neverDispatched(tool: string, cause: Gap): Finding {
  const name = quoted([tool]);
  const probe = `a test that calls  probe(${name}, { … })  and expects toHaveDispatched()`;
  if (cause.unclaimed) {
    return finding("never-dispatched", {
      tool,
      message: `No Playwright project names this plugin, so ${name} was never dispatched.`,
      fix: "name the plugin in a project's plugins in playwright.config.ts, and add a probe there for each of its tools",
    });
  }
  const why = cause.missingForms
    ? ` in ${cause.missingForms.join(", ")}`
    : cause.refusedOnly
      ? ": every call to it was refused"
      : "";
  return finding("never-dispatched", {
    tool,
    message: `${name} was never dispatched in this run${why}.`,
    fix: `add ${probe}`,
    forms: cause.missingForms,
  });
}
