import type { Form } from "../evidence/forms.ts";
import type { ControlResult } from "../hosts/extras.ts";
import type { PluginHook } from "../hosts/handlers.ts";
import { headlineOf } from "../system/errors.ts";
import { callControl } from "./control.ts";
import type { Stack } from "./stack.ts";
import { isUsable } from "./supervise.ts";

/** Dispatches the known-good tool. A hook is blamed if the call fails with it and completes without it, in one session. */
export async function callControlPastHooks(stack: Stack, form: Form): Promise<ControlResult> {
  const { session } = stack;
  const { handlers } = session;
  const first = await callControl(stack, form);
  if (!handlers || !("problem" in first)) return first;

  // A hook that ends the chain hides those after it.
  let muted: PluginHook[] = [];
  let answer: ControlResult = first;
  while ("problem" in answer) {
    const more = handlers.suspects().filter((hook) => !muted.some((other) => isSame(hook, other)));
    if (more.length === 0 || !(await isUsable(session))) return first;
    muted = [...muted, ...more];
    handlers.mute(muted);
    answer = await callControl(stack, form);
  }

  const blamed: (PluginHook & { problem: string })[] = [];
  const suspects = muted;
  for (const hook of suspects) {
    const others = muted.filter((other) => other !== hook);
    handlers.mute(others);
    const withIt = suspects.length === 1 ? first : await callControl(stack, form);
    if ("problem" in withIt) blamed.push({ ...hook, problem: headlineOf(withIt.problem) });
    else muted = others;
  }
  handlers.blame(blamed);
  return answer;
}

function isSame(one: PluginHook, other: PluginHook): boolean {
  return one.plugin === other.plugin && one.name === other.name;
}
