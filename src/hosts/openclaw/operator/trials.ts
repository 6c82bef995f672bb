import type { Obstacle } from "../../../evidence/cause.ts";
import type { HidingRule } from "../../../evidence/reach.ts";
import { mapValues, quoted } from "../../../system/values.ts";
import type { OperatorAgent } from "./agents.ts";
import type { InstalledConfig } from "./installation.ts";
import { providerKeyFor } from "./providers.ts";
import type { Policy, ToolPolicy } from "./schema.ts";

/**
 * One kind of rule, put on its own before each agent that is subject to it. The agents keep their ids, because a plugin
 * may give its tools only to some.
 */
export interface RuleTrial {
  kind: "global-deny" | "deny" | "global-allow" | "allow" | "profile" | "provider" | "sender" | "optional";
  agents: Record<string, { tools: ToolPolicy; rule: (tool: string) => HidingRule }>;
}

type Setting = Pick<InstalledConfig, "plugins" | "tools" | "agents">;

/** No rule, and every optional tool granted. */
export function openPolicy(setting: Setting): Policy {
  return { global: {}, agents: Object.fromEntries(setting.agents.map(({ id }) => [id, grantAll(setting)])) };
}

/** `round` has a trial for some of the agents. */
export function trialPolicy(setting: Setting, round: Map<string, RuleTrial>): Policy {
  const agents = mapValues(openPolicy(setting).agents, (open, id) => round.get(id)?.agents[id]?.tools ?? open);
  return { global: {}, agents };
}

/** Nothing can be exempt from a global deny list, so one that may cover the control tool is handed to each agent instead. */
export function ownPolicy({ tools, agents }: Setting, deniesControl: boolean): Policy {
  const own = Object.fromEntries(agents.map((agent) => [agent.id, agent.tools]));
  if (!deniesControl) return { global: tools, agents: own };
  const { deny = [], ...global } = tools;
  return { global, agents: mapValues(own, (agent) => ({ ...agent, deny: [...deny, ...(agent.deny ?? [])] })) };
}

export function trialsFor(setting: Setting): RuleTrial[] {
  const { tools: global, agents } = setting;
  type Entry = RuleTrial["agents"][string] | undefined;
  const trial = (kind: RuleTrial["kind"], entryOf: (agent: OperatorAgent) => Entry): RuleTrial => ({
    kind,
    agents: Object.fromEntries(
      agents.flatMap((agent) => {
        const entry = entryOf(agent);
        return entry ? [[agent.id, entry]] : [];
      }),
    ),
  });
  const denial = ({ deny }: ToolPolicy, path: string): Entry =>
    deny?.length ? { tools: { ...grantAll(setting), deny }, rule: () => ({ name: `${path}.deny` }) } : undefined;
  const allowance = ({ allow }: ToolPolicy, path: string): Entry =>
    allow?.length
      ? { tools: { allow }, rule: (tool) => ({ name: `${path}.allow`, cause: add(tool, `${path}.allow`) }) }
      : undefined;
  const profileOf = (agent: OperatorAgent): Entry => {
    const profile = agent.tools.profile ?? global.profile;
    if (profile === undefined || profile === "full") return undefined;
    const name = `${agent.tools.profile ? agent.path : "tools"}.profile "${profile}"`;
    const tools = { profile, alsoAllow: agent.tools.alsoAllow ?? global.alsoAllow };
    return { tools, rule: (tool) => ({ name, cause: widenProfile(tool, agent, global) }) };
  };
  const ofProvider = (policy: ToolPolicy, path: string, { model }: OperatorAgent, part: "deny" | "rest"): Entry => {
    const key = providerKeyFor(model, policy) ?? "";
    const { deny, ...rest } = policy.byProvider?.[key] ?? {};
    const name = `${path}.byProvider[${quoted([key])}]`;
    if (part === "deny")
      return deny?.length
        ? { tools: { ...grantAll(setting), byProvider: { [key]: { deny } } }, rule: () => ({ name: `${name}.deny` }) }
        : undefined;
    if (!rest.profile && !rest.allow?.length) return undefined;
    const rule = (tool: string): HidingRule => ({ name, cause: grant(tool, rest, name) });
    return { tools: { ...grantAll(setting), byProvider: { [key]: rest } }, rule };
  };
  const ofSender = ({ tools, path }: OperatorAgent): Entry => {
    const toolsBySender = tools.toolsBySender ?? global.toolsBySender;
    const name = `${tools.toolsBySender ? path : "tools"}.toolsBySender`;
    return toolsBySender && { tools: { ...grantAll(setting), toolsBySender }, rule: () => ({ name }) };
  };
  const optional = ({ tools, path }: OperatorAgent): Entry => ({
    tools: {},
    rule: (tool) => ({ name: "an optional tool's missing grant", cause: grant(tool, tools, path) }),
  });
  return [
    trial("global-deny", () => denial(global, "tools")),
    trial("deny", ({ tools, path }) => denial(tools, path)),
    trial("provider", (agent) => ofProvider(global, "tools", agent, "deny")),
    trial("provider", (agent) => ofProvider(agent.tools, agent.path, agent, "deny")),
    trial("sender", ofSender),
    trial("provider", (agent) => ofProvider(global, "tools", agent, "rest")),
    trial("provider", (agent) => ofProvider(agent.tools, agent.path, agent, "rest")),
    trial("profile", profileOf),
    trial("global-allow", () => allowance(global, "tools")),
    trial("allow", ({ tools, path }) => allowance(tools, path)),
    trial("optional", optional),
  ].filter((each) => Object.keys(each.agents).length > 0);
}

function grantAll({ plugins }: Setting): ToolPolicy {
  return { alsoAllow: plugins.map(({ id }) => id) };
}

function grant(tool: string, { allow }: ToolPolicy, path: string): Obstacle {
  return add(tool, `${path}.${allow?.length ? "allow" : "alsoAllow"}`);
}

/** Only `alsoAllow` widens a profile. An agent's own replaces the global one, and none may stand beside an `allow`. */
function widenProfile(tool: string, { tools, path }: OperatorAgent, global: ToolPolicy): Obstacle {
  if (!tools.alsoAllow && !global.allow?.length && (global.alsoAllow || !tools.profile || tools.allow?.length))
    return add(tool, "tools.alsoAllow");
  return tools.allow?.length
    ? { kind: "other-value", setting: `${path}.profile`, wanted: "full" }
    : add(tool, `${path}.alsoAllow`);
}

function add(tool: string, list: string): Obstacle {
  return { kind: "not-listed", item: tool, list };
}
