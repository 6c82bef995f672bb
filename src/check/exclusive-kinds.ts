import type { Plugin } from "../hosts/plugin.ts";

/** A session holds only one plugin of a kind such as "memory", so each further one of that kind needs another session. */
export function groupsThatFitOneSession(plugins: Plugin[]): Plugin[][] {
  const groups: Plugin[][] = [];
  for (const plugin of plugins) {
    const group = groups.find(
      (each) => !each.some(({ exclusiveKinds }) => exclusiveKinds.some((kind) => plugin.exclusiveKinds.includes(kind))),
    );
    if (group) group.push(plugin);
    else groups.push([plugin]);
  }
  return groups;
}
