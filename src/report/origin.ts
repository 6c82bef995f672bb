import { isError } from "../rules/finding.ts";
import type { PluginReport, Report } from "./schema.ts";

/** As reports with no `command` have it. It is part of their format, and does not follow the kit's wording. */
const NOT_CALLED = "It was not called in this run.";

/** An early report does not name its command. One of `drift` has no call, and a tool that nothing kept from being called. */
export function isFromDrift({ command, complete, part, commit, runs }: Report): boolean {
  if (command !== undefined) return command === "drift";
  const plugins = runs.flatMap((run) => run.plugins);
  const hasNoCall = plugins.every(({ tools }) => tools.every(({ calls }) => calls?.length === 0));
  return complete && !part && !commit && !runs.some(({ agents }) => agents) && hasNoCall && plugins.some(wasLeftAlone);
}

/** Where `check` can call none of a sound plugin's tools, it warns that nothing was proven. */
function wasLeftAlone({ tools, findings }: PluginReport): boolean {
  const isExplained = findings.some((found) => isError(found) || found.code === "nothing-proven");
  return tools.some(
    ({ verdict, skipped, note }) => verdict === "unprobed" && !skipped && (!isExplained || note === NOT_CALLED),
  );
}
