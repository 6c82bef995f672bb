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
  const candidates: [applies: boolean, rule: HidingRule][] = [
    [enabled === false, { name: "plugins.enabled: false" }],
    [lists(deny, id), { name: "plugins.deny" }],
    [entries[id]?.enabled === false, { name: `plugins.entries.${id}.enabled: false` }],
    [Boolean(allow?.length) && !lists(allow, id), { name: "plugins.allow", fix: `add "${id}" to plugins.allow` }],
    [
      isOffByDefault(id, rules),
      { name: "the default for a plugin in a workspace", fix: `set plugins.entries.${id}.enabled to true` },
    ],
    [
      manifest?.kind?.join() === "memory" && slots.memory !== id,
      { name: slot, fix: `set plugins.slots.memory to "${id}"` },
    ],
  ];
  return candidates.filter(([applies]) => applies).map(([, rule]) => ({ ...rule, unloads: true }));
}

export function isOffByDefault(id: string, { inWorkspace, allow, entries }: PluginRules): boolean {
  return lists(inWorkspace, id) && !lists(allow, id) && entries[id]?.enabled === undefined;
}

export function lists(list: string[] | undefined, id: string): boolean {
  return list?.some((entry) => entry.trim().toLowerCase() === id.toLowerCase()) ?? false;
}
