import type { Obstacle } from "../../../evidence/cause.ts";
import type { HidingRule } from "../../../evidence/reach.ts";
import { mapValues, quoted } from "../../../system/values.ts";
import type { OperatorAgent } from "./agents.ts";
import type { InstalledConfig } from "./installation.ts";
import { providerKeyFor } from "./providers.ts";
import type { Policy, ToolPolicy } from "./schema.ts";

/** One rule, put on its own before an agent. That keeps its id, because a plugin may give its tools only to some. */
export interface RuleTrial {
  tools: ToolPolicy;
  rule: (tool: string) => HidingRule;
  /** It has no rule, and shows which tools need a grant. */
  isOptional?: boolean;
}

type Setting = Pick<InstalledConfig, "plugins" | "tools" | "agents">;

/** No rule, and every optional tool granted. */
export function openPolicy(setting: Setting): Policy {
  return { global: {}, agents: Object.fromEntries(setting.agents.map(({ id }) => [id, grantAll(setting)])) };
}

/** `round` has a trial for some of the agents. */
export function trialPolicy(setting: Setting, round: Map<string, RuleTrial>): Policy {
  const agents = mapValues(openPolicy(setting).agents, (open, id) => round.get(id)?.tools ?? open);
  return { global: {}, agents };
}

/** Nothing can be exempt from a global deny list, so one that may cover the control tool is handed to each agent instead. */
export function ownPolicy({ tools, agents }: Setting, deniesControl: boolean): Policy {
  const own = Object.fromEntries(agents.map((agent) => [agent.id, agent.tools]));
  if (!deniesControl) return { global: tools, agents: own };
  const { deny = [], ...global } = tools;
  return { global, agents: mapValues(own, (agent) => ({ ...agent, deny: [...deny, ...(agent.deny ?? [])] })) };
}

export function trialsFor(agent: OperatorAgent, setting: Setting): RuleTrial[] {
  const { tools: global } = setting;
  const { tools: own, path, model } = agent;
  type Trial = RuleTrial | undefined;
  const alone = (rules: ToolPolicy, name: string): Trial => ({
    tools: { ...grantAll(setting), ...rules },
    rule: () => ({ name }),
  });
  const denial = ({ deny }: ToolPolicy, at: string): Trial =>
    deny?.length ? alone({ deny }, `${at}.deny`) : undefined;
  const allowance = ({ allow }: ToolPolicy, at: string): Trial =>
    allow?.length
      ? { tools: { allow }, rule: (tool) => ({ name: `${at}.allow`, cause: add(tool, `${at}.allow`) }) }
      : undefined;
  const ofProfile = (): Trial => {
    const profile = own.profile ?? global.profile;
    if (profile === undefined || profile === "full") return undefined;
    const name = `${own.profile ? path : "tools"}.profile "${profile}"`;
    const tools = { profile, alsoAllow: own.alsoAllow ?? global.alsoAllow };
    return { tools, rule: (tool) => ({ name, cause: widenProfile(tool, agent, global) }) };
  };
  const ofProvider = (part: "deny" | "rest", policy: ToolPolicy, at: string): Trial => {
    const key = providerKeyFor(model, policy) ?? "";
    const { deny, ...rest } = policy.byProvider?.[key] ?? {};
    const name = `${at}.byProvider[${quoted([key])}]`;
    if (part === "deny") return deny?.length ? alone({ byProvider: { [key]: { deny } } }, `${name}.deny`) : undefined;
    if (!rest.profile && !rest.allow?.length) return undefined;
    const rule = (tool: string): HidingRule => ({ name, cause: grant(tool, rest, name) });
    return { tools: { ...grantAll(setting), byProvider: { [key]: rest } }, rule };
  };
  const atBothLevels = (trial: typeof denial): Trial[] => [trial(global, "tools"), trial(own, path)];
  const toolsBySender = own.toolsBySender ?? global.toolsBySender;
  const ungranted = (tool: string): HidingRule => ({
    name: "an optional tool's missing grant",
    cause: grant(tool, own, path),
  });
  return [
    ...atBothLevels(denial),
    ...atBothLevels((policy, at) => ofProvider("deny", policy, at)),
    toolsBySender && alone({ toolsBySender }, `${own.toolsBySender ? path : "tools"}.toolsBySender`),
    ...atBothLevels((policy, at) => ofProvider("rest", policy, at)),
    ofProfile(),
    ...atBothLevels(allowance),
    { tools: {}, rule: ungranted, isOptional: true },
  ].filter((trial) => trial !== undefined);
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
