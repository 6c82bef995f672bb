import { UsageError } from "../../../system/errors.ts";
import type { OperatorConfig, ToolPolicy } from "./schema.ts";

export interface OperatorAgent {
  id: string;
  /** Where its own tool policy stands in the operator's file. */
  path: string;
  tools: ToolPolicy;
  /** Rules that may hide more from it, and that a scratch gateway cannot apply. */
  untried: string[];
}

/** The agents under either key. A config with none has the agent "main". */
export function agentsOf({ agents: { defaults, list, entries }, tools: global }: OperatorConfig): OperatorAgent[] {
  const named = [
    ...Object.entries(entries).map(([id, agent]) => ({ ...agent, id, path: `agents.entries.${id}.tools` })),
    ...list.map((agent, index) => ({ ...agent, path: `agents.list[${index}].tools` })),
  ];
  const agents = (named.length > 0 ? named : [{ ...defaults, id: "main", path: "agents.defaults.tools" }]).map(
    ({ id, path, sandbox, tools: { byProvider, ...tools } = {} }): OperatorAgent => ({
      id: normalized(id),
      path,
      tools,
      untried: [
        ...(Object.keys({ ...global.byProvider, ...byProvider }).length > 0 ? ["tools.byProvider"] : []),
        ...((sandbox?.mode ?? defaults.sandbox?.mode ?? "off") === "off" ? [] : ["the sandbox's tool policy"]),
      ],
    }),
  );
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
