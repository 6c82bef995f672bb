import { useForm } from "../../engine/change.ts";
import { runLookingTurn } from "../../engine/look.ts";
import type { Stack } from "../../engine/stack.ts";
import { describeEnd } from "../../engine/supervise.ts";
import type { Installation, Offers } from "../../hosts/installation.ts";
import { KitError } from "../../system/errors.ts";
import { waitUntil } from "../../system/waiting.ts";

const LOG_DELAY_MS = 5000;

/** One turn of each agent, in the form that lists all its tools. */
export async function offersTo(stack: Stack, installation: Installation, agents: string[]): Promise<Offers> {
  if (agents.length > 0) await useForm(stack, installation.listingForm);
  const offers: Offers = new Map();
  for (const agent of agents) offers.set(agent, await offeredTo(stack, installation, agent));
  return offers;
}

async function offeredTo(stack: Stack, installation: Installation, agent: string): Promise<string[]> {
  const { session } = stack;
  const earlier = new Set(session.log());
  const { requests, end } = await runLookingTurn(stack, {
    form: installation.listingForm,
    agent,
    message: "Say hello.",
  });
  // A plugin may ask the model something of its own during the turn, and is then offered no tools.
  if (requests.length > 0) return requests.flatMap(({ offeredTools }) => offeredTools);
  // A failed turn's log tail may reach back to what was said of another agent.
  const answer = end.kind === "failed" ? end.error : describeEnd(end);
  const hasNoTools = (): boolean =>
    [answer, ...session.log().filter((line) => !earlier.has(line))].some((text) =>
      installation.saysNoToolsRemain(text),
    );
  if (await waitUntil(hasNoTools, { deadlineMs: LOG_DELAY_MS })) return [];
  throw new KitError(`A turn of the agent "${agent}" ended before the model was asked. ${describeEnd(end)}`);
}
