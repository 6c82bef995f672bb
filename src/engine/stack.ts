import type { PluginEvidence } from "../evidence/plugin.ts";
import type { Running } from "../hosts/extras.ts";
import type { Forms } from "../hosts/forms.ts";
import type { ReleaseFacts } from "../hosts/host.ts";
import type { Setup } from "../hosts/session.ts";
import type { Resources } from "./resources.ts";

/** A session with all around it. */
export interface Stack {
  resources: Resources;
  facts: ReleaseFacts;
  session: Running;
  forms: Forms;
  /** Plugins under test that are not in the session, each with its failure. */
  excluded: PluginEvidence[];
}

export function setupOf({ session, resources }: Stack): Setup {
  return session.config?.setup ?? { agents: resources.settings.agents, pluginConfig: resources.pluginConfig };
}

export function firstAgentOf(stack: Stack): string {
  return Object.keys(setupOf(stack).agents)[0] ?? "main";
}
