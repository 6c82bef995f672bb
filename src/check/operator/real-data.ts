import type { PlannedCall } from "../../arguments/plan/planned-call.ts";
import type { CallEvidence, Crash } from "../../evidence/call.ts";
import { handlerLabel } from "../../evidence/handler.ts";
import type { PluginEvidence } from "../../evidence/plugin.ts";
import type { Secrets } from "../../evidence/secrets.ts";
import type { RunReport } from "../../report/schema.ts";

// Under an operator's config, tools and servers answer from real data. The judge needs those answers, and notes,
// findings and the host's log quote them, so they are kept out of the report in the way that secrets are.

/** No quotation and no line of a log is longer. */
const QUOTED_LENGTH = 2000;

/** Also withholds the ids that the call took from earlier answers. */
export function withholdAnswer(secrets: Secrets, { after = [] }: PlannedCall, call: CallEvidence): void {
  for (const { call: giver, gave } of after) secrets.withhold(`answer of ${giver.tool}`, gave?.value ?? "");
  const { tool, executions = [], model } = call;
  for (const { outcome, crashes, caught = [] } of executions) {
    const said = outcome?.kind === "threw" ? [outcome.message] : [outcome?.text, outcome?.data];
    const delivered = model.result?.isHostError === false ? model.result.text : undefined;
    withholdAll(secrets, tool, [...said, delivered, ...caught.map(({ message }) => message)], crashes);
  }
}

export function withholdHandlerAnswers(
  secrets: Secrets,
  { handlers = [], copyDifferences = [] }: PluginEvidence,
): void {
  for (const { of, started, unstarted } of copyDifferences)
    withholdAll(secrets, of.name, [started.text, unstarted.text], []);
  for (const handler of handlers) {
    for (const { outcome, crashes } of handler.runs) {
      const answered = outcome?.kind === "returned" ? [outcome.declined, ...Object.values(outcome.fields)] : [];
      withholdAll(secrets, handlerLabel(handler), outcome?.kind === "threw" ? [outcome.message] : answered, crashes);
    }
  }
}

export function withoutResults(run: RunReport): RunReport {
  for (const call of run.plugins.flatMap(({ tools }) => tools.flatMap(({ calls = [] }) => calls))) {
    for (const part of ["result", "shape", "requests"] as const) delete call[part];
  }
  return run;
}

/** What the engine says of a crash is about the code, and its finding is of no use without it. */
function withholdAll(secrets: Secrets, who: string, texts: (string | undefined)[], crashes: Crash[]): void {
  for (const text of texts.map((each = "") => each.slice(0, QUOTED_LENGTH))) {
    for (const part of [text, ...text.split("\n")].map((each) => each.trim())) {
      if (!crashes.some(({ message }) => message.includes(part))) secrets.withhold(`answer of ${who}`, part);
    }
  }
}
