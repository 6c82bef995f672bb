import type { Obstacle } from "../../../evidence/cause.ts";
import type { HidingRule } from "../../../evidence/reach.ts";
import type { PluginSource } from "../plugins/source.ts";
import type { PluginRules } from "./schema.ts";

/** The rules that speak against a plugin. They only explain: whether it is loaded is for the host to show. */
export function rulesAgainst(
  { id, manifest }: Pick<PluginSource, "id" | "manifest">,
  rules: PluginRules,
): HidingRule[] {
  const { enabled, allow, deny, entries, slots } = rules;
  const slot =
    slots.memory === undefined ? "the default of plugins.slots.memory" : `plugins.slots.memory "${slots.memory}"`;
  const unlisted: Obstacle = { kind: "not-listed", item: id, list: "plugins.allow" };
  const off: Obstacle = { kind: "other-value", setting: `plugins.entries.${id}.enabled`, wanted: true };
  const unchosen: Obstacle = { kind: "other-value", setting: "plugins.slots.memory", wanted: id };
  const candidates: [applies: boolean, rule: HidingRule][] = [
    [enabled === false, { name: "plugins.enabled: false" }],
    [lists(deny, id), { name: "plugins.deny" }],
    [entries[id]?.enabled === false, { name: `plugins.entries.${id}.enabled: false` }],
    [Boolean(allow?.length) && !lists(allow, id), { name: "plugins.allow", cause: unlisted }],
    [isOffByDefault(id, rules), { name: "the default for a plugin in a workspace", cause: off }],
    [manifest?.kind?.join() === "memory" && slots.memory !== id, { name: slot, cause: unchosen }],
  ];
  return candidates.filter(([applies]) => applies).map(([, rule]) => ({ ...rule, unloads: true }));
}

export function isOffByDefault(id: string, { inWorkspace, allow, entries }: PluginRules): boolean {
  return lists(inWorkspace, id) && !lists(allow, id) && entries[id]?.enabled === undefined;
}

export function lists(list: string[] | undefined, id: string): boolean {
  return list?.some((entry) => entry.trim().toLowerCase() === id.toLowerCase()) ?? false;
}
