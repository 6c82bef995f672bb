import { KitError } from "../system/errors.ts";
import { quoted } from "../system/values.ts";
import type { Stack } from "./stack.ts";
import { describeEnd } from "./supervise.ts";
import { runTurn, type Turn, type TurnRequest } from "./turn.ts";

const LOOKS_PER_TURN = 100;
const MAX_TURNS = 3;

/** Has the model look up tools that nobody but the host can vouch for, and call none of them. */
export async function lookUpTools(stack: Stack): Promise<void> {
  const { servers } = stack.session;
  const tools = servers?.toolNames() ?? [];
  for (let start = 0; servers && start < tools.length; start += LOOKS_PER_TURN) {
    const calls = tools.slice(start, start + LOOKS_PER_TURN).map((tool) => ({ tool, onlyLooks: true }));
    const turn = await runLookingTurn(stack, { form: servers.form, calls });
    if (turn.end.kind !== "replied") throw new KitError(describeEnd(turn.end));
    servers.noteOffers(turn.calls.map(({ callId: id, tool: name, args, model }) => ({ id, name, args, ...model })));
  }
}

/** A turn that calls nothing. It counts only if the host has waited for all who give it tools. */
export async function runLookingTurn(stack: Stack, request: TurnRequest): Promise<Turn> {
  for (let number = 1; ; number++) {
    const turn = await runTurn(stack, request);
    const missed = stack.session.servers?.missed() ?? [];
    if (missed.length === 0) return turn;
    if (number === MAX_TURNS)
      throw new KitError(
        `${stack.facts.label} gave up ${MAX_TURNS} times on the tools of ${quoted(missed)}, which came in time when the kit asked for them. Run on a machine that is less busy, or set requestTimeoutMs in the server's entry.`,
      );
  }
}
