import { judgeAgainst, redact, subjectsOf } from "../engine/judging.ts";
import type { Stack } from "../engine/stack.ts";
import { describeEnd } from "../engine/supervise.ts";
import type { Turn } from "../engine/turn.ts";
import type { CallEvidence } from "../evidence/call.ts";
import { outlineOf, routeOf } from "../evidence/exchange.ts";
import { registeredTool } from "../evidence/subject.ts";
import { findingLines, printable, stagesLine } from "../report/text.ts";
import type { JudgedCall } from "../rules/facts.ts";
import { isError } from "../rules/finding.ts";
import { settingsOfTool } from "../settings/schema.ts";
import { KitError, UsageError } from "../system/errors.ts";
import { withoutRunnerCommands } from "../system/runner-commands.ts";
import { isObject, jsonIn, shorten } from "../system/values.ts";
import { describeMisfit } from "../wording/request.ts";
import { firedHooks } from "./handler-calls.ts";
import { misfitOf } from "./misfit.ts";
import type { Answer, Call, FiredHook } from "./protocol.ts";

/** Judges the one call of a probe's turn. `isRelayed` is set if the test has sent the message itself. */
export async function judgeTurn(
  stack: Stack,
  { calls: [call], requests, end }: Turn,
  isRelayed: boolean,
): Promise<{ judged: JudgedCall; answer: Answer<Call> }> {
  const hooks = end.kind === "replied" ? await firedHooks(stack, true) : [];
  // A page that fails spoils its own test, and says nothing about the stack or the tool.
  if (isRelayed && end.kind === "replied" && !(call && "text" in (requests.at(-1)?.answer ?? {})))
    throw new UsageError("The test's `via` ended before the agent had answered its message.");
  // An app that is still ready has only lost this turn.
  const isOnlyTurn = stack.facts.isApp && requests.length > 0;
  if (!call || (end.kind !== "replied" && !call.disruption))
    throw new (isOnlyTurn ? UsageError : KitError)(describeEnd(end));
  const subjects = subjectsOf(stack, true);
  const judged = judgeAgainst(subjects, call);
  const plugin = subjects.find((subject) => subject.plugin.id === judged.plugin)?.plugin;
  const { exempt } = plugin ? settingsOfTool(stack.resources.settings.tools, plugin, call.tool) : {};
  const { offeredSchema } = call.model;
  const schema = registeredTool(plugin, call.tool)?.schema ?? (isObject(offeredSchema) ? offeredSchema : undefined);
  const misfit = plugin && !exempt?.["parameter-undeclared"] ? misfitOf(call.args, schema) : undefined;

  const redacted = redact(stack, { ...judged, modelRequests: requests });
  // An app may give each agent another form.
  const [form, seesHooks] = [requests[0]?.form ?? call.form, stack.session.handlers !== undefined];
  const shown = { ...callForTest(judged, redacted, hooks, misfit), form, seesHooks };
  return { judged, answer: { call: shown, evidence: JSON.stringify(redacted, null, 2), fault: faultOfMock(call) } };
}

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

/** A probe that passes on an answer which the real service never gives proves nothing. */
function faultOfMock({ requests }: CallEvidence): string | undefined {
  const request = requests.find(({ answer }) => answer?.misfits?.length);
  const said = request?.answer?.misfits?.slice(0, 5).map((each) => describeMisfit(each, JSON.stringify(each.value)));
  return request && `The mock's answer to ${routeOf(request)} does not fit the API's description: ${said?.join("; ")}.`;
}
