import { UsageError } from "../../../system/errors.ts";
import { isObject, type JsonObject } from "../../../system/values.ts";
import type { InstalledAgent } from "../../installation.ts";
import { pathInConfig } from "./discovery.ts";
import { fallbacksOf, modelOfAgent, providerKeyFor } from "./providers.ts";
import type { OperatorConfig, ToolPolicy } from "./schema.ts";

export interface OperatorAgent extends InstalledAgent {
  /** Where its own tool policy stands in the operator's file. */
  path: string;
  tools: ToolPolicy;
  /** `provider/model`, where a rule under `byProvider` concerns that. */
  model?: string;
  workspace: string;
}

/** The agents under either key of the config in `folder`. A config with none has the agent "main". */
export function agentsOf(config: OperatorConfig, folder: string): OperatorAgent[] {
  const {
    agents: { defaults, list, entries },
    tools: global,
  } = config;
  const named = [
    ...Object.entries(entries).map(([id, agent]) => ({ ...agent, id, path: `agents.entries.${id}.tools` })),
    ...list.map((agent, index) => ({ ...agent, path: `agents.list[${index}].tools` })),
  ];
  const roster = named.length > 0 ? named : [{ ...defaults, id: "main", path: "agents.defaults.tools" }];
  const first = roster.find((agent) => agent.default === true) ?? roster[0];
  const agents = roster.map((agent): OperatorAgent => {
    const { path, sandbox, tools: { subagents: _subagents, ...tools } = {} } = agent;
    const id = normalized(agent.id);
    const model = modelOfAgent(agent.model, config, [global, tools]);
    const hasProviderRules = [global, tools].some(({ byProvider = {} }) => Object.keys(byProvider).length > 0);
    const usual = agent === first ? (defaults.workspace ?? "workspace") : `workspace-${id}`;
    return {
      id,
      path,
      tools,
      model: [global, tools].some((policy) => providerKeyFor(model, policy)) ? model : undefined,
      workspace: pathInConfig(folder, agent.workspace ?? usual),
      untried: [
        ...(hasProviderRules && !model ? ["tools.byProvider (it has no provider/model)"] : []),
        ...((sandbox?.mode ?? defaults.sandbox?.mode ?? "off") === "off" ? [] : ["the sandbox's tool policy"]),
      ],
      untriedPlugins: [],
      otherTurns: [
        ...rulesForOtherTurns({ ...agent, id }, config),
        ...fallbacksOf(agent.model, defaults)
          .filter((other) =>
            [global, tools].some((each) => providerKeyFor(other, each) !== providerKeyFor(model, each)),
          )
          .map((other) => `tools.byProvider for ${other}`),
      ],
    };
  });
  const twin = agents.find((agent) => agents.find(({ id }) => id === agent.id) !== agent);
  if (twin) throw new UsageError(`The OpenClaw config has two agents with the id "${twin.id}".`);
  return agents;
}

function normalized(id: string): string {
  const lower = id.trim().toLowerCase();
  if (/^[a-z0-9][\w-]{0,63}$/.test(lower)) return lower;
  return (
    lower
      .replaceAll(/[^\w-]+/g, "-")
      .replaceAll(/^-+|-+$/g, "")
      .slice(0, 64) || "main"
  );
}

/** Rules for turns that come through a channel, or that an agent hands to a sub-agent. The kit can cause neither. */
function rulesForOtherTurns(agent: { id: string; path: string; tools?: JsonObject }, config: OperatorConfig): string[] {
  const { channels, bindings, tools } = config;
  const mayServe = (channel: string): boolean => {
    const bound = bindings.filter(({ match }) => match.channel === channel);
    const takesAll = bound.some(({ match }) => Object.keys(match).length === 1);
    return !takesAll || bound.some(({ agentId }) => agentId?.toLowerCase() === agent.id);
  };
  const keysIn = (policy: JsonObject = {}, path: string): string[] => [
    ...(policy.toolsBySender ? [`${path}.toolsBySender`] : []),
    ...(isObject(policy.subagents) && policy.subagents.tools ? [`${path}.subagents.tools`] : []),
  ];
  return [
    ...Object.entries(channels).flatMap(([name, section]) =>
      mayServe(name) ? policiesIn(section, `channels.${name}`) : [],
    ),
    ...keysIn(tools, "tools"),
    ...keysIn(agent.tools, agent.path),
  ];
}

function policiesIn(section: unknown, path: string): string[] {
  return Object.entries(isObject(section) ? section : {}).flatMap(([key, value]) => {
    const isPolicy =
      key === "toolsBySender" || (key === "tools" && isObject(value) && (value.allow ?? value.alsoAllow ?? value.deny));
    return isPolicy ? `${path}.${key}` : policiesIn(value, `${path}.${key}`);
  });
}
