import { KitError } from "../system/errors.ts";
import type { Stack } from "./stack.ts";
import { describeEnd } from "./supervise.ts";
import { runTurn } from "./turn.ts";

const LOOKS_PER_TURN = 100;

/** Has the model look up tools that nobody but the host can vouch for, and call none of them. */
export async function lookUpTools(stack: Stack): Promise<void> {
  const { lookUps } = stack.session;
  const { form, tools } = lookUps?.wanted() ?? {};
  for (let start = 0; form && tools && start < tools.length; start += LOOKS_PER_TURN) {
    const calls = tools.slice(start, start + LOOKS_PER_TURN).map((tool) => ({ tool, onlyLooks: true }));
    const turn = await runTurn(stack, { form, calls });
    if (turn.end.kind !== "replied") throw new KitError(describeEnd(turn.end));
    lookUps?.note(turn.calls.map(({ callId: id, tool: name, args, model }) => ({ id, name, args, ...model })));
  }
}
