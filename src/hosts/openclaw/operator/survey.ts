import type { HidingRule, Reach } from "../../../evidence/reach.ts";
import type { Offers } from "../../installation.ts";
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

/**
 * Tries the operator's whole policy, then each kind of rule alone on the agents that have lost one of `tools` for a
 * reason that is still unknown. It leaves the gateway on the whole policy.
 */
export async function surveyPolicy(
  config: InstalledConfig,
  { open, tools }: { open: Offers; tools: string[] },
  under: (policy: Policy, agents: string[]) => Promise<Offers>,
): Promise<Survey> {
  const trials: Survey["trials"] = [];
  const mayDenyControl = config.tools.deny?.some((entry) => /\*|^group:plugins$|^dispatch.probe/i.test(entry)) ?? false;
  const whole = ownPolicy(config, mayDenyControl);
  const survey = { open, trials, own: await under(whole, [...open.keys()]) };

  for (const trial of trialsFor(config)) {
    const isUnexplained = (agent: string, tool: string): boolean => {
      const { hiddenBy } = reachIn(survey, agent, tool);
      const isDenied = hiddenBy.some(({ fix }) => fix === undefined);
      return trial.kind === "optional" ? hiddenBy.includes(COMBINED) : hiddenBy.length > 0 && !isDenied;
    };
    const agents = Object.keys(trial.agents).filter((agent) => tools.some((tool) => isUnexplained(agent, tool)));
    if (agents.length > 0) trials.push({ ...trial, offers: await under(trialPolicy(config, trial), agents) });
  }
  if (trials.length > 0) await under(whole, []);
  return survey;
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
