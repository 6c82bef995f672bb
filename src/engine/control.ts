import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Form } from "../evidence/forms.ts";
import type { ControlResult } from "../hosts/extras.ts";
import type { PluginHook } from "../hosts/handlers.ts";
import { headlineOf } from "../system/errors.ts";
import type { Stack } from "./stack.ts";
import { isObject, jsonIn, shorten } from "../system/values.ts";
import { describeEnd, isUsable } from "./supervise.ts";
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
  const turn = await runTurn(stack, {
    ...way,
    form,
    calls,
    anyForm: true,
    keepsInput: handlers?.notePrompt !== undefined,
  });
  const { requests, end, input } = turn;
  const [call] = turn.calls;
  if (input !== undefined) handlers?.notePrompt?.(input);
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

/** A hook is blamed if the known-good call fails with it and completes without it, in one session. */
export async function callControlPastHooks(stack: Stack, form: Form): Promise<ControlResult> {
  const { session } = stack;
  const { handlers } = session;
  const first = await callControl(stack, form);
  if (!handlers?.suspects || !("problem" in first)) return first;

  // A hook that ends the chain hides those after it.
  let muted: PluginHook[] = [];
  let answer: ControlResult = first;
  while ("problem" in answer) {
    const more = handlers.suspects().filter((hook) => !muted.some((other) => isDeepStrictEqual(other, hook)));
    if (more.length === 0 || !(await isUsable(session))) return first;
    muted = [...muted, ...more];
    handlers.mute?.(muted);
    answer = await callControl(stack, form);
  }

  const blamed: (PluginHook & { problem: string })[] = [];
  const suspects = muted;
  for (const hook of suspects) {
    const others = muted.filter((other) => other !== hook);
    handlers.mute?.(others);
    const withIt = suspects.length === 1 ? first : await callControl(stack, form);
    if ("problem" in withIt) blamed.push({ ...hook, problem: headlineOf(withIt.problem) });
    else muted = others;
  }
  handlers.blame?.(blamed);
  return answer;
}

/** One line, since the further lines of a problem are the host's log. */
function excerpt(text: string): string {
  return shorten(text.replaceAll(/\s+/g, " "), 500);
}
