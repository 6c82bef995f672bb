import type { Form } from "../evidence/forms.ts";
import type { PluginEvidence } from "../evidence/plugin.ts";
import type { HidingRule, Reach } from "../evidence/reach.ts";
import type { Plugin } from "./plugin.ts";
import type { RunContext, Setup } from "./session.ts";

/** The tools that the model was offered, by agent. */
export type Offers = Map<string, string[]>;

export interface InstalledAgent {
  id: string;
  /** Rules that may hide more from it, and that a scratch session cannot apply. */
  untried: string[];
  /** Plugins of which a scratch session cannot tell whether it gets them. */
  untriedPlugins: string[];
  /** Rules for turns of its that the kit cannot cause. */
  otherTurns: string[];
}

/** What an operator's own config says about plugins and tools. */
export interface Installation {
  file: string;
  /** Its MCP servers included. */
  plugins: Plugin[];
  agents: InstalledAgent[];
  caveats: string[];
  /** Where the check will fall short of the installation. */
  unchecked: string[];
  /** The kit's own agent, which has no rules. */
  controlAgent: string;
  /** The form in which a request to the model lists all of an agent's tools. */
  listingForm: Form;
  /** Its agents and settings with no tool policy yet. The run's own pluginConfig wins. */
  openSetup(run: RunContext): Setup;
  /** By plugin, the settings to which `openSetup` has given a placeholder. */
  replaced: Map<string, string[]>;
  /** Whether a line of the log or an error says that a turn failed because its agent has no tools. */
  saysNoToolsRemain(text: string): boolean;
  /** The rules by which the host left a plugin out; none for one that it tried to load. */
  rulesAgainst(seen: PluginEvidence): HidingRule[];
  /** Tries its rules through `offersUnder`, which it leaves on the whole policy. `open` is what agents get with no rule. */
  survey(
    unrestricted: { open: Offers; tools: string[] },
    offersUnder: (operator: object, agents: string[]) => Promise<Offers>,
  ): Promise<PolicySurvey>;
}

/** What a release has against an installation's config. */
export interface Refusal {
  issues: string[];
  /** The gateway ended, and named its config as the reason. */
  hasEndedOverIt: boolean;
}

export interface PolicySurvey {
  /** Under the operator's whole policy. */
  own: Offers;
  reach(agent: string, tool: string): Reach;
}
