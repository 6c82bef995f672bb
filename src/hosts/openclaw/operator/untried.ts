import { isObject, type JsonObject } from "../../../system/values.ts";
import type { OperatorConfig } from "./schema.ts";

/** Rules for turns that come through a channel, or that an agent hands to a sub-agent. The kit can cause neither. */
export function rulesForOtherTurns(
  agent: { id: string; path: string; tools?: JsonObject },
  config: OperatorConfig,
): string[] {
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
