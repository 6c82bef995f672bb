import type { Subject } from "../../diagnosis/plugin/subject.ts";
import { isWithheld } from "../../diagnosis/reach.ts";
import type { PluginEvidence } from "../../evidence/plugin.ts";
import type { HidingRule, Reach } from "../../evidence/reach.ts";
import { rulesAgainst } from "../../hosts/openclaw/operator/plugin-rules.ts";
import { CONTROL_AGENT } from "../../hosts/openclaw/operator/sections.ts";
import { loadErrorIn } from "../../hosts/openclaw/log.ts";
import { unique } from "../../system/values.ts";
import type { AgentAccess } from "../checker.ts";
import type { OperatorPlan } from "./plan.ts";
import { reachIn, type Survey } from "./offers.ts";

/** Who of an operator's agents gets which tool. */
export class OperatorAccess implements AgentAccess {
  readonly #plan: OperatorPlan;
  readonly #survey: Survey;
  /** As they were with no tool policy. Some releases never import a plugin whose tools are all hidden. */
  readonly #unrestricted: PluginEvidence[];

  constructor(plan: OperatorPlan, survey: Survey, unrestricted: Subject[]) {
    this.#plan = plan;
    this.#survey = survey;
    this.#unrestricted = unrestricted.map(({ plugin }) => plugin);
  }

  /** The rules by which the host left a plugin out; none for one that it tried to load. */
  rulesAgainst(pluginId: string): HidingRule[] {
    const { plugins, pluginRules } = this.#plan.installation;
    const source = plugins.find(({ id }) => id === pluginId);
    const seen = this.#unrestricted.find(({ id }) => id === pluginId);
    if (!source || !seen || seen.registration || seen.failure?.kind === "crashed" || loadErrorIn(seen.log)) return [];
    return rulesAgainst(source, pluginRules);
  }

  reaches(plugin: string, tool: string): Reach[] {
    const hiddenBy = this.rulesAgainst(plugin);
    return this.#plan.installation.agents.map(({ id: agent }) =>
      hiddenBy.length > 0 ? { agent, offered: false, hiddenBy } : reachIn(this.#survey, agent, tool),
    );
  }

  callers(plugin: string, tool: string): string[] {
    const reaches = this.reaches(plugin, tool);
    if (isWithheld(reaches)) return [];
    const offeredTo = reaches.filter(({ offered }) => offered).map(({ agent }) => agent);
    if (offeredTo.length > 0) return offeredTo;
    // The policy is not why it is missing, so a call finds the cause. An agent with no tools may get no turn.
    return [[...this.#survey.own].find(([, tools]) => tools.length > 0)?.[0] ?? CONTROL_AGENT];
  }

  review(plugin: PluginEvidence): PluginEvidence {
    const { id, failure, registration } = plugin;
    if (this.rulesAgainst(id).length > 0) return { ...plugin, failure: undefined };
    if (failure?.kind === "not-loaded" && !registration)
      return this.#unrestricted.find((earlier) => earlier.id === id) ?? plugin;
    if (failure?.kind !== "rejected" && !(failure?.kind === "not-loaded" && registration)) return plugin;
    const replaced = this.#plan.replaced.get(id) ?? [];
    const placeholders = failure.detail
      .split("; ")
      .map((complaint) => replaced.find((path) => complaint.includes(path)));
    if (placeholders.includes(undefined)) return plugin;
    const detail = `it does not accept a stand-in for its setting ${unique(placeholders).join(", ")}`;
    return { ...plugin, failure: { kind: "unconfigured", detail } };
  }
}
