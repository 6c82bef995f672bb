import type { PluginSource } from "../hosts/openclaw/plugins/source.ts";

/** The host loads only one plugin of a kind such as "memory", so each of its rivals needs another gateway. */
export function groupsWithoutSlotRivals<Item extends { source: PluginSource }>(items: Item[]): Item[][] {
  const kindsOf = ({ source }: Item): string[] => source.manifest?.kind ?? [];
  const groups: Item[][] = [];
  for (const item of items) {
    const group = groups.find((each) => !each.flatMap(kindsOf).some((kind) => kindsOf(item).includes(kind)));
    if (group) group.push(item);
    else groups.push([item]);
  }
  return groups;
}
