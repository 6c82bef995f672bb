import { randomUUID } from "node:crypto";
import { toolNames } from "../diagnosis/plugin/subject.ts";
import type { Form } from "../evidence/forms.ts";
import { askRecorder } from "../hosts/openclaw/client.ts";
import {
  CONTROL_TOOL,
  type ControlAnswer,
  RECORDER_ID,
  type RecorderAnswers,
} from "../hosts/openclaw/recorder/protocol.ts";
import type { Stack } from "./stack.ts";
import { jsonIn, shorten } from "../system/values.ts";
import { describeEnd } from "./supervise.ts";
import { runTurn } from "./turn.ts";

/** Dispatches the known-good tool, and gives its answer or what went wrong. */
export async function callControl(stack: Stack, form: Form): Promise<ControlAnswer | { problem: string }> {
  const echo = randomUUID();
  const {
    calls: [call],
    requests,
    end,
  } = await runTurn(stack, { form, anyForm: true, calls: [{ tool: CONTROL_TOOL, args: { echo } }] });
  if (end.kind !== "replied" || !call) return { problem: shorten(describeEnd(end), 3000) };
  if (requests[0]?.form !== form) return { problem: `The turn used the form ${requests[0]?.form}, not ${form}.` };

  const text = call.model.result?.text ?? "nothing";
  const answer = jsonIn(text) as ControlAnswer | undefined;
  if (!call.model.offered || answer?.echo !== echo)
    return {
      problem: `The control tool was ${call.model.offered ? "" : "not "}offered, and the model got: ${excerpt(text)}`,
    };
  if (call.audit[0]?.outcome !== "success")
    return { problem: "The control tool ran, but the audit log has no success for it." };
  return end.reply.includes(echo)
    ? answer
    : { problem: `The control tool's result is not in the reply: ${excerpt(end.reply)}` };
}

/** One line, since the further lines of a problem are the host's log. */
function excerpt(text: string): string {
  return shorten(text.replaceAll(/\s+/g, " "), 500);
}

/** Tells the recorder which plugin has which tool, and what to redact. */
export function briefRecorder({ gateway, resources }: Stack): Promise<RecorderAnswers["begin"]> {
  const owners = gateway.plugins().flatMap((plugin) =>
    toolNames(plugin)
      .filter((name) => !plugin.takenNames.includes(name))
      .map((name) => [name, plugin.id] as const),
  );
  return askRecorder(gateway, {
    action: "begin",
    runId: resources.runId,
    secrets: resources.secrets,
    owners: { ...Object.fromEntries(owners), [CONTROL_TOOL]: RECORDER_ID },
  });
}
