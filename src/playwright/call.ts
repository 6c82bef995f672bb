import { outlineOf } from "../evidence/exchange.ts";
import { isError } from "../rules/finding.ts";
import type { JudgedCall } from "../rules/facts.ts";
import { findingLines, printable, stagesLine } from "../report/text.ts";
import { withoutRunnerCommands } from "../system/runner-commands.ts";
import { jsonIn, shorten } from "../system/values.ts";
import type { Call, FiredHook } from "./protocol.ts";

/** What a test sees of a call. Its result is not redacted, so that a test can show that it holds no secret. */
export function callForTest(judged: JudgedCall, redacted: JudgedCall, hooks: FiredHook[], misfit?: string): Call {
  const { plugin, verdict, stages, evidence } = judged;
  const { callId, tool, agent, form, args, model, reply = "", audit } = evidence;
  const result = model.result?.text ?? "";
  return {
    callId,
    tool,
    plugin,
    agent,
    form,
    args,
    verdict,
    stages,
    requests: evidence.requests.map(outlineOf),
    result,
    json: jsonIn(result),
    reply,
    audit: audit[0],
    hooks,
    misfit,
    explanation: withoutRunnerCommands([misfit ? printable(misfit) : [], explain(redacted)].flat().join("\n")),
  };
}

function explain({ plugin = "no plugin", evidence, verdict, stages, findings, note }: JudgedCall): string {
  const errors = findings.filter(isError);
  if (errors.length > 0) return errors.flatMap((found) => findingLines(plugin, found)).join("\n");
  const said = note ?? `The model got: ${shorten(evidence.model.result?.text ?? "nothing", 300)}`;
  return [`${plugin} › ${evidence.tool}  ${verdict}`, `  ${said}`, `  ${stagesLine(stages)}`].map(printable).join("\n");
}
