import type { HidingRule, Reach } from "../../../evidence/reach.ts";
import type { Offers } from "../../installation.ts";
import { CONTROL_TOOL } from "../recorder/protocol.ts";
import type { InstalledConfig } from "./installation.ts";
import type { Policy } from "./schema.ts";
import { ownPolicy, type RuleTrial, trialPolicy, trialsFor } from "./trials.ts";

export interface Survey {
  /** With no rule, and every optional tool granted. */
  open: Offers;
  trials: (RuleTrial & { offers: Offers })[];
  /** Under the operator's whole policy. */
  own: Offers;
}

const COMBINED: HidingRule = { name: "the tool policy as a whole", fix: "name it in each allow list that applies" };

/** Tries each kind of rule alone, and then leaves the gateway on the operator's whole policy. */
export async function surveyPolicy(
  config: InstalledConfig,
  open: Offers,
  under: (policy: Policy, agents: string[]) => Promise<Offers>,
): Promise<Survey> {
  const trials: Survey["trials"] = [];
  for (const trial of trialsFor(config))
    trials.push({ ...trial, offers: await under(trialPolicy(config, trial), Object.keys(trial.agents)) });
  const deniesControl = trials.some(
    ({ kind, offers }) => kind === "global-deny" && [...offers.values()].some((tools) => !tools.includes(CONTROL_TOOL)),
  );
  return { open, trials, own: await under(ownPolicy(config, deniesControl), [...open.keys()]) };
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
