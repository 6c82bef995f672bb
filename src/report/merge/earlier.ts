import type { Form } from "../../evidence/forms.ts";
import type { Outcome, ToolFacts } from "../../rules/account.ts";
import { isObject } from "../../system/values.ts";
import { findingsOf } from "../lookup.ts";
import type { PluginReport, ToolReport } from "../schema.ts";

/** Reports of 0.1.0 store no facts, so those are read back from a tool's verdict and its calls. */
export function factsInEarlierReport(tool: ToolReport, plugin: PluginReport, forms: Form[]): ToolFacts {
  const { verdict, note, dispatchedIn, calls = [], standIn = false } = tool;
  const dispatched = dispatchedIn ?? (verdict === "dispatched" ? forms : []);
  const hadArguments = calls.some((call) => !isObject(call.arguments) || Object.keys(call.arguments).length > 0);
  return {
    outcomes: [
      ...dispatched.map((form): Outcome => ({ verdict: "dispatched", form, standIn })),
      ...(verdict === "dispatched" && dispatched.length > 0 ? [] : [{ verdict, note, standIn }]),
      ...calls.flatMap((call) =>
        call.verdict === "refused" ? { verdict: call.verdict, note: call.note, standIn } : [],
      ),
    ],
    unread: findingsOf(plugin, tool.name).find(({ parameters }) => parameters)?.parameters,
    showsArguments: tool.weakProof ? false : (verdict === "dispatched" && hadArguments) || undefined,
  };
}
