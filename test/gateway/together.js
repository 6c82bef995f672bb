/** Two sets of settings or of arguments as one. `pluginConfig` may be a function in either. */
export function together(first, second) {
  if (first === undefined) return second;
  if (Array.isArray(first)) return [...first, ...second];
  if (typeof first === "function" || typeof second === "function") {
    const valueOf = (part, run) => (typeof part === "function" ? part(run) : part);
    return (run) => together(valueOf(first, run), valueOf(second, run));
  }
  if (typeof first !== "object") return second;
  const merged = Object.entries(second).map(([key, value]) => [key, together(first[key], value)]);
  return { ...first, ...Object.fromEntries(merged) };
}
