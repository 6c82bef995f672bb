import type { HidingRule, Reach } from "../../../evidence/reach.ts";
import type { Offers } from "../../installation.ts";
import type { InstalledConfig } from "./installation.ts";
import type { Policy } from "./schema.ts";
import { ownPolicy, type RuleTrial, trialPolicy, trialsFor } from "./trials.ts";

export interface Survey {
  /** With no rule, and every optional tool granted. */
  open: Offers;
  trials: (RuleTrial & { agent: string; offered: string[] })[];
  /** Under the operator's whole policy. */
  own: Offers;
}

const COMBINED: HidingRule = { name: "the tool policy as a whole", cause: { kind: "rules-combined" } };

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

  const isWorthIt = ({ isOptional }: RuleTrial, agent: string): boolean =>
    tools.some((tool) => {
      const { hiddenBy } = reachIn(survey, agent, tool);
      const isDenied = hiddenBy.some(({ cause }) => !cause);
      return isOptional ? hiddenBy.includes(COMBINED) : hiddenBy.length > 0 && !isDenied;
    });
  const queues = config.agents.map((agent) => ({ agent: agent.id, queue: trialsFor(agent, config) }));
  // A change of the config costs as much as several turns, so each one gives every agent its own next trial.
  for (;;) {
    const round = new Map<string, RuleTrial>();
    for (const { agent, queue } of queues) {
      const next = queue.find((trial) => isWorthIt(trial, agent));
      if (next) round.set(agent, next);
      queue.splice(0, next ? queue.indexOf(next) + 1 : queue.length);
    }
    if (round.size === 0) break;
    const offers = await under(trialPolicy(config, round), [...round.keys()]);
    for (const [agent, trial] of round) trials.push({ ...trial, agent, offered: offers.get(agent) ?? [] });
  }
  if (trials.length > 0) await under(whole, []);
  return survey;
}

export function reachIn({ open, trials, own }: Survey, agent: string, tool: string): Reach {
  const has = (offers: Offers): boolean => offers.get(agent)?.includes(tool) ?? false;
  if (has(own) || !has(open)) return { agent, offered: has(own), hiddenBy: [] };
  const hiding = trials.filter((trial) => trial.agent === agent && !trial.offered.includes(tool));
  // Another rule may be what grants an optional tool, so the grant is taken to be missing only if nothing else hides it.
  const filters = hiding.filter(({ isOptional }) => !isOptional);
  const rules = (filters.length > 0 ? filters : hiding).map(({ rule }) => rule(tool));
  return { agent, offered: false, hiddenBy: rules.length > 0 ? rules : [COMBINED] };
}
