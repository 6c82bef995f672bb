import { KitError } from "../system/errors.ts";
import { quoted, unique } from "../system/values.ts";
import { waitUntil } from "../system/waiting.ts";
import { firstAgentOf, type Stack } from "./stack.ts";
import { describeEnd } from "./supervise.ts";
import { runTurn, type Turn, type TurnRequest } from "./turn.ts";

const LOOKS_PER_TURN = 100;
const MAX_TURNS = 3;
/** An app may limit how often a user connects. */
const LOOK_INTERVAL_MS = 1000;

/** Has the model look up tools that nobody but the host can vouch for, and call none of them. */
export async function lookUpTools(stack: Stack): Promise<void> {
  const { servers } = stack.session;
  const tools = servers?.toolNames() ?? [];
  for (let start = 0; servers && start < tools.length; start += LOOKS_PER_TURN) {
    const turn = await lookAt(stack, tools.slice(start, start + LOOKS_PER_TURN), { form: servers.form });
    servers.noteOffers(turn.calls.map(({ callId: id, tool: name, args, model }) => ({ id, name, args, ...model })));
  }
}

export async function lookAt(stack: Stack, tools: string[], way: TurnRequest): Promise<Turn> {
  const turn = await runLookingTurn(stack, { ...way, calls: tools.map((tool) => ({ tool, onlyLooks: true })) });
  if (turn.end.kind !== "replied" || turn.calls.length < tools.length) throw new KitError(describeEnd(turn.end));
  return turn;
}

/** After a grant, waits until the model finds a tool as that has it. The deadline counts from the grant, so it is paid once. */
export async function untilAsGranted(stack: Stack, tool: string, agent = firstAgentOf(stack)): Promise<void> {
  const grant = stack.session.grantOf?.(agent);
  if (!grant?.awaited.has(tool)) return;
  const { awaited, madeAt } = grant;
  const hasArrived = async (): Promise<boolean> => {
    const tools = unique([tool, ...awaited.keys()]).slice(0, LOOKS_PER_TURN);
    for (const seen of (await lookAt(stack, tools, { form: stack.forms[0], agent })).calls)
      if (seen.model.offered === awaited.get(seen.tool)) awaited.delete(seen.tool);
    return !awaited.has(tool);
  };
  const deadlineMs = madeAt + stack.resources.settings.stability.deadlineSeconds * 1000 - Date.now();
  await waitUntil(hasArrived, { deadlineMs, intervalMs: LOOK_INTERVAL_MS });
}

/** A turn that calls nothing. It counts only if the host has waited for all who give it tools. */
export async function runLookingTurn(stack: Stack, request: TurnRequest): Promise<Turn> {
  for (let number = 1; ; number++) {
    const turn = await runTurn(stack, request);
    const missed = stack.session.servers?.missed?.() ?? [];
    if (missed.length === 0) return turn;
    if (number === MAX_TURNS)
      throw new KitError(
        `${stack.facts.label} gave up ${MAX_TURNS} times on the tools of ${quoted(missed)}, which came in time when the kit asked for them. Run on a machine that is less busy, or set requestTimeoutMs in the server's entry.`,
      );
  }
}
