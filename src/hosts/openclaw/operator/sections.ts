import type { PluginConfig } from "../../../settings/schema.ts";
import { digestOf } from "../../../system/digest.ts";
import { type JsonObject, mapValues } from "../../../system/values.ts";
import { CONTROL_TOOL } from "../recorder/protocol.ts";
import { isOffByDefault, lists } from "./plugin-rules.ts";
import { forScriptedModels } from "./providers.ts";
import type { PluginRules, Policy, ToolPolicy } from "./schema.ts";
import { escapeReferences } from "./variables.ts";

/** The kit's own agent, which calls the control tool so that no agent of the operator's has to. */
export const CONTROL_AGENT = "dispatch-probe-control";

/** An operator's rules, which take the place of the kit's own in a gateway's config. */
export interface OperatorSetup {
  policy: Policy;
  pluginRules: PluginRules;
  /** The name that the scripted model has for some agents. */
  models?: Record<string, string>;
}

/** Which plugins under test a gateway's config admits, and how. */
export interface Admission {
  allow: string[];
  deny?: string[];
  slots: Record<string, string>;
  entries: Record<string, object>;
}

export function globalTools({ policy: { global } }: OperatorSetup): ToolPolicy {
  const { subagents: _subagents, ...policy } = forScriptedModels(global);
  return escapeReferences(policy.allow?.length ? { ...policy, allow: [...policy.allow, CONTROL_TOOL] } : policy);
}

/** One workspace for all, because the host loads every plugin anew for each. */
export function agentEntries(operator: OperatorSetup, workspace: string): Record<string, JsonObject> {
  return {
    ...mapValues(operator.policy.agents, (tools, id) => ({
      workspace,
      model: operator.models?.[id],
      tools: escapeReferences(forScriptedModels(tools)),
    })),
    [CONTROL_AGENT]: { workspace, name: policyRevision(operator), tools: { alsoAllow: [CONTROL_TOOL] } },
  };
}

/** It travels as the control agent's name. In the recorder's settings, each change would reload the plugins. */
export function policyRevision({ policy }: OperatorSetup): string {
  return digestOf(policy);
}

/**
 * The operator's rules, as far as they concern the plugins `ids`. A plugin gets no entry that it did not have, since the
 * host adds a plugin with an entry to the allow list.
 */
export function admission({ pluginRules }: OperatorSetup, ids: string[], settings: PluginConfig): Admission {
  const { enabled, allow, deny, slots, entries } = pluginRules;
  return {
    allow: ids.filter((id) => !allow?.length || lists(allow, id)),
    // Switching all plugins off would take the recorder with it.
    deny: ids.filter((id) => enabled === false || lists(deny, id) || isOffByDefault(id, pluginRules)),
    slots: Object.fromEntries(Object.entries(slots).filter(([, owner]) => ids.includes(owner))),
    entries: Object.fromEntries(
      ids
        .filter((id) => entries[id] ?? settings[id])
        .map((id) => [id, { ...entries[id], config: escapeReferences(settings[id]) }]),
    ),
  };
}
