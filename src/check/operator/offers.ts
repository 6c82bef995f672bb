import type { HidingRule, Reach } from "../../evidence/reach.ts";
import { saysNoToolsRemain } from "../../hosts/openclaw/log.ts";
import type { Installation } from "../../hosts/openclaw/operator/installation.ts";
import type { Policy } from "../../hosts/openclaw/operator/schema.ts";
import { ownPolicy, type RuleTrial, trialPolicy, trialsFor } from "../../hosts/openclaw/operator/trials.ts";
import { CONTROL_TOOL } from "../../hosts/openclaw/recorder/protocol.ts";
import type { Stack } from "../../engine/stack.ts";
import { KitError } from "../../system/errors.ts";
import { waitUntil } from "../../system/waiting.ts";
import { proveChange, useForm } from "../../engine/change.ts";
import { describeEnd } from "../../engine/supervise.ts";
import { runTurn } from "../../engine/turn.ts";

/** The tools that the model was offered, by agent. */
export type Offers = Map<string, string[]>;

export interface Survey {
  /** With no rule, and every optional tool granted. */
  open: Offers;
  trials: (RuleTrial & { offers: Offers })[];
  /** Under the operator's whole policy. */
  own: Offers;
}

const LOG_DELAY_MS = 5000;
const COMBINED: HidingRule = { name: "the tool policy as a whole", fix: "name it in each allow list that applies" };

/** One turn of each agent, on the one form that lists all its tools. */
export async function offersTo(stack: Stack, agents: string[]): Promise<Offers> {
  await useForm(stack, "openai/direct");
  const offers: Offers = new Map();
  for (const agent of agents) offers.set(agent, await offeredTo(stack, agent));
  return offers;
}

/** Tries each kind of rule alone, and then leaves the gateway on the operator's whole policy. */
export async function surveyPolicy(stack: Stack, installation: Installation, open: Offers): Promise<Survey> {
  const under = async (policy: Policy, agents: string[]): Promise<Offers> => {
    const { setup } = stack.gateway;
    await stack.gateway.write({ ...setup, operator: setup.operator && { ...setup.operator, policy } });
    await proveChange(stack);
    return offersTo(stack, agents);
  };
  const trials: Survey["trials"] = [];
  for (const trial of trialsFor(installation))
    trials.push({ ...trial, offers: await under(trialPolicy(installation, trial), Object.keys(trial.agents)) });
  const deniesControl = trials.some(
    ({ kind, offers }) => kind === "global-deny" && [...offers.values()].some((tools) => !tools.includes(CONTROL_TOOL)),
  );
  return { open, trials, own: await under(ownPolicy(installation, deniesControl), [...open.keys()]) };
}

export function reachIn({ open, trials, own }: Survey, agent: string, tool: string): Reach {
  const has = (offers: Offers): boolean => offers.get(agent)?.includes(tool) ?? false;
  if (has(own) || !has(open)) return { agent, offered: has(own), hiddenBy: [] };
  const hiding = trials.filter(({ offers }) => offers.has(agent) && !has(offers));
  // Another rule may be what grants an optional tool, so the grant is taken to be missing only if nothing else hides it.
  const filters = hiding.filter(({ kind }) => kind !== "optional");
  const rules = (filters.length > 0 ? filters : hiding).flatMap(({ agents }) => agents[agent]?.rule(tool) ?? []);
  return { agent, offered: false, hiddenBy: rules.length > 0 ? rules : [COMBINED] };
}

async function offeredTo(stack: Stack, agent: string): Promise<string[]> {
  const { gateway } = stack;
  const earlier = new Set(gateway.log());
  const { requests, end } = await runTurn(stack, { form: "openai/direct", agent, message: "Say hello." });
  // A plugin may ask the model something of its own during the turn, and is then offered no tools.
  if (requests.length > 0) return requests.flatMap(({ offeredTools }) => offeredTools);
  // A failed turn's log tail may reach back to what was said of another agent.
  const answer = end.kind === "failed" ? end.error : describeEnd(end);
  const hasNoTools = (): boolean =>
    [answer, ...gateway.log().filter((line) => !earlier.has(line))].some(saysNoToolsRemain);
  if (await waitUntil(hasNoTools, { deadlineMs: LOG_DELAY_MS })) return [];
  throw new KitError(`A turn of the agent "${agent}" ended before the model was asked. ${describeEnd(end)}`);
}
