import { randomUUID } from "node:crypto";
import type { ControlResult } from "../hosts/extras.ts";
import type { Form } from "../evidence/forms.ts";
import type { Stack } from "./stack.ts";
import { isObject, jsonIn, shorten } from "../system/values.ts";
import { describeEnd } from "./supervise.ts";
import { runTurn, type TurnRequest } from "./turn.ts";

/** Dispatches the known-good tool, and gives its answer or what went wrong. */
export async function callControl(
  stack: Stack,
  form: Form,
  way: Pick<TurnRequest, "asChat" | "conversation" | "agent"> = {},
): Promise<ControlResult> {
  const { controlTool, label } = stack.facts;
  if (!controlTool) return { problem: `${label} has no known-good tool.` };
  const { handlers } = stack.session;
  const echo = randomUUID();
  const calls = [{ tool: controlTool, args: { echo } }];
  const turn = await runTurn(stack, { ...way, form, calls, anyForm: true, keepsInput: handlers !== undefined });
  const { requests, end, input } = turn;
  const [call] = turn.calls;
  if (input !== undefined) handlers?.notePrompt(input);
  if (end.kind !== "replied" || !call) return { problem: shorten(describeEnd(end), 3000) };
  // A chat has no way to pick the form.
  if (requests[0]?.form !== form && !way.asChat)
    return { problem: `The turn used the form ${requests[0]?.form}, not ${form}.` };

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
