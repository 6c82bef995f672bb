import type { Release } from "../host.ts";
import { installAgent } from "./install.ts";
import type { Recipe } from "./recipe.ts";
import { AgentSession, CONTROL } from "./session.ts";

export async function openRelease(recipe: Recipe, wanted: string, cache: string): Promise<Release> {
  const agent = await installAgent(recipe, wanted, cache);
  const { name, forms, takesAnyProvider } = recipe;
  const { version, label, location } = agent;
  return {
    facts: {
      name,
      version,
      label,
      location,
      forms,
      defaultForms: forms,
      schemaForms: takesAnyProvider ? forms : [],
      isAgent: true,
      isOwned: true,
      controlTool: CONTROL.name,
      dropsUndeclaredTools: false,
      completesSchemas: false,
      recordsFailures: false,
      isToolComplaint: () => false,
    },
    start: (plan) => AgentSession.start(agent, plan),
  };
}
