import { currentWork } from "./channel.ts";
import { watchAbsent } from "./patch.ts";

/** What a tool that expects one object in place of several arguments would look for. */
const WRAPPERS = ["params", "args", "arguments", "input"];
const MAX_NAMES = 5000;

const watchedNames = new Set<string>();
const runs = new Map<number, { others: unknown[]; names: Set<string> }>();

/**
 * Notes which of `names` a run looks for on its other arguments, until the returned function gives them. The call id is
 * a string, which no proxy can stand in for, so its prototype gets a getter that answers `undefined` as before.
 */
export function watchMisplacedReads(run: number, others: unknown[], names: string[]): () => string[] {
  const seen = { others, names: new Set<string>() };
  runs.set(run, seen);
  for (const name of [...names, ...WRAPPERS]) {
    if (watchedNames.has(name) || watchedNames.size >= MAX_NAMES || /^\d+$/.test(name)) continue;
    watchedNames.add(name);
    for (const { prototype } of [String, AbortSignal]) if (!(name in prototype)) watchName(prototype, name);
  }
  return () => (runs.delete(run), [...seen.names].filter((name) => [...names, ...WRAPPERS].includes(name)));
}

function watchName(prototype: object, name: string): void {
  watchAbsent(prototype, name, (self) => {
    const seen = runs.get(currentWork.getStore()?.call?.run ?? 0);
    if (seen?.others.includes(self)) seen.names.add(name);
  });
}
