/** A plugin's id, and the names of its tools before and after a change. */
export interface Claim {
  id: string;
  tools: string[];
}

/** The changed plugins, and those that share a tool name with one: which of them answers to it may have changed. */
export function withRivals(changed: string[], claims: Claim[]): string[] {
  const names = new Set(claims.filter(({ id }) => changed.includes(id)).flatMap(({ tools }) => tools));
  const rivals = claims.filter(({ id, tools }) => !changed.includes(id) && tools.some((tool) => names.has(tool)));
  return rivals.length === 0 ? changed : withRivals([...new Set([...changed, ...rivals.map(({ id }) => id)])], claims);
}
