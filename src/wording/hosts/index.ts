import type { Omitting, Cause, Dropping, LostAnswer, LostResult, Misrouting, Obstacle } from "../../evidence/cause.ts";
import type { HostFacts } from "../../evidence/host.ts";
import { agent, agentLosses, agentObstacles } from "./agents.ts";
import { gptme, gptmeAbsences, misroutings } from "./gptme.ts";
import { lostResults, serverAbsences, serverObstacles } from "./mcp.ts";
import { droppings, lostAnswers } from "./openclaw-handlers.ts";
import { app, openclaw, pluginObstacles } from "./openclaw.ts";
import type { Explanation, HostWording, Phrases } from "./phrases.ts";

type Explained = Omitting | Dropping | LostAnswer | LostResult | Misrouting;

const EXPLANATIONS: Phrases<Explained, Explanation> = {
  ...droppings,
  ...lostAnswers,
  ...gptmeAbsences,
  ...misroutings,
  ...serverAbsences,
  ...agentLosses,
  ...lostResults,
  unavailable: ({ reason }) => [reason, ""],
};
const REMEDIES: Phrases<Obstacle, string> = { ...pluginObstacles, ...serverObstacles, ...agentObstacles };

export function wordingOf({ name, isAgent }: Pick<HostFacts, "name" | "isAgent">): HostWording {
  if (isAgent) return agent;
  return name === "gptme" ? gptme : name === "app" ? app : openclaw;
}

export function explain({ why }: { why: Explained }, { host }: { host: Pick<HostFacts, "label"> }): Explanation {
  return phrase<Explanation>(EXPLANATIONS[why.kind], why, host.label);
}

export function remedyFor(cause: Obstacle): string {
  return phrase<string>(REMEDIES[cause.kind], cause, "");
}

function phrase<Words extends string | Explanation>(
  entry: Words | ((cause: never, host: string) => Words),
  cause: Cause,
  host: string,
): Words {
  return typeof entry === "function" ? entry(cause as never, host) : entry;
}
