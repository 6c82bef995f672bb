import { randomUUID } from "node:crypto";
import type { ControlCall } from "../hosts/session.ts";
import type { Form } from "../evidence/forms.ts";
import type { Stack } from "./stack.ts";
import { isObject, jsonIn, shorten } from "../system/values.ts";
import { describeEnd } from "./supervise.ts";
import { runTurn } from "./turn.ts";

/** Dispatches the known-good tool, and gives its answer or what went wrong. */
export async function callControl(stack: Stack, form: Form): ReturnType<ControlCall> {
  const echo = randomUUID();
  const {
    calls: [call],
    requests,
    end,
  } = await runTurn(stack, { form, anyForm: true, calls: [{ tool: stack.session.controlTool, args: { echo } }] });
  if (end.kind !== "replied" || !call) return { problem: shorten(describeEnd(end), 3000) };
  if (requests[0]?.form !== form) return { problem: `The turn used the form ${requests[0]?.form}, not ${form}.` };

  const text = call.model.result?.text ?? "nothing";
  const answer = jsonIn(text);
  if (!call.model.offered || !isObject(answer) || answer.echo !== echo)
    return {
      problem: `The control tool was ${call.model.offered ? "" : "not "}offered, and the model got: ${excerpt(text)}`,
    };
  if (call.audit[0]?.outcome !== "success")
    return { problem: "The control tool ran, but the audit log has no success for it." };
  return end.reply.includes(echo)
    ? { answer }
    : { problem: `The control tool's result is not in the reply: ${excerpt(end.reply)}` };
}

/** One line, since the further lines of a problem are the host's log. */
function excerpt(text: string): string {
  return shorten(text.replaceAll(/\s+/g, " "), 500);
}
