import { UsageError } from "../../../system/errors.ts";
import type { InstalledAgent } from "../../installation.ts";
import { pathInConfig } from "./discovery.ts";
import { fallbacksOf, modelOfAgent, providerKeyFor } from "./providers.ts";
import type { OperatorConfig, ToolPolicy } from "./schema.ts";
import { rulesForOtherTurns } from "./untried.ts";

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
        ...rulesForOtherTurns({ id, path, tools: agent.tools }, config),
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
