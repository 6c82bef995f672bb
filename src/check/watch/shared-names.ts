/** A plugin's id, and the names of its tools before and after a change. */
export interface PluginTools {
  id: string;
  tools: string[];
}

/** The changed plugins, and those that share a tool name with one: which of them answers to it may have changed. */
export function withSharedNames(changed: string[], plugins: PluginTools[]): string[] {
  const names = new Set(plugins.filter(({ id }) => changed.includes(id)).flatMap(({ tools }) => tools));
  const sharing = plugins.filter(({ id, tools }) => !changed.includes(id) && tools.some((tool) => names.has(tool)));
  return sharing.length === 0
    ? changed
    : withSharedNames([...new Set([...changed, ...sharing.map(({ id }) => id)])], plugins);
}
