import { toolNames } from "../evidence/subject.ts";
import type { PluginEvidence } from "../evidence/plugin.ts";
import { UsageError } from "../system/errors.ts";

const MAX_TOOLS = 5000;

/** Asked before a boot, when only the manifests are known, and again once the plugins have registered. */
export function assertWithinToolLimit(plugins: PluginEvidence[]): void {
  const amounts = plugins.map((plugin) => ({ id: plugin.id, tools: toolNames(plugin).length }));
  const total = amounts.reduce((sum, { tools }) => sum + tools, 0);
  const [largest] = amounts.toSorted((a, b) => b.tools - a.tools);
  if (largest && total > MAX_TOOLS) {
    throw new UsageError(
      `The plugins have ${total} tools, and one run takes at most ${MAX_TOOLS}. ` +
        `Check fewer plugins at a time; ${largest.id} has the most, ${largest.tools}.`,
    );
  }
}
