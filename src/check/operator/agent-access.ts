import { isWithheld } from "../../diagnosis/reach.ts";
import type { PluginEvidence } from "../../evidence/plugin.ts";
import type { HidingRule, Reach } from "../../evidence/reach.ts";
import type { Installation, PolicySurvey } from "../../hosts/installation.ts";
import { unique } from "../../system/values.ts";
import type { AgentAccess } from "../checker.ts";

interface Known {
  installation: Installation;
  survey: PolicySurvey;
  /** The plugins as they were with no tool policy. Some releases never import one whose tools are all hidden. */
  unrestricted: PluginEvidence[];
  /** The settings that got a placeholder, by plugin. */
  replaced: Map<string, string[]>;
}

/** Who of an operator's agents gets which tool. */
export class OperatorAccess implements AgentAccess {
  readonly #known: Known;

  constructor(known: Known) {
    this.#known = known;
  }

  rulesAgainst(pluginId: string): HidingRule[] {
    const seen = this.#known.unrestricted.find(({ id }) => id === pluginId);
    return seen ? this.#known.installation.rulesAgainst(seen) : [];
  }

  reaches(plugin: string, tool: string): Reach[] {
    const hiddenBy = this.rulesAgainst(plugin);
    return this.#known.installation.agents.map(({ id: agent }) =>
      hiddenBy.length > 0 ? { agent, offered: false, hiddenBy } : this.#known.survey.reach(agent, tool),
    );
  }

  callers(plugin: string, tool: string): string[] {
    const reaches = this.reaches(plugin, tool);
    if (isWithheld(reaches)) return [];
    const offeredTo = reaches.filter(({ offered }) => offered).map(({ agent }) => agent);
    if (offeredTo.length > 0) return offeredTo;
    // The policy is not why it is missing, so a call finds the cause. An agent with no tools may get no turn.
    return [
      [...this.#known.survey.own].find(([, tools]) => tools.length > 0)?.[0] ?? this.#known.installation.controlAgent,
    ];
  }

  review(plugin: PluginEvidence): PluginEvidence {
    const { id, failure, registration } = plugin;
    if (this.rulesAgainst(id).length > 0) return { ...plugin, failure: undefined };
    if (failure?.kind === "not-loaded" && !registration)
      return this.#known.unrestricted.find((earlier) => earlier.id === id) ?? plugin;
    if (failure?.kind !== "rejected" && !(failure?.kind === "not-loaded" && registration)) return plugin;
    const replaced = this.#known.replaced.get(id) ?? [];
    const placeholders = failure.detail
      .split("; ")
      .map((complaint) => replaced.find((path) => complaint.includes(path)));
    if (placeholders.includes(undefined)) return plugin;
    const detail = `it does not accept a stand-in for its setting ${unique(placeholders).join(", ")}`;
    return { ...plugin, failure: { kind: "unconfigured", detail } };
  }
}
