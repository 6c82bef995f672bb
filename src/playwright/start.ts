import type { GatewaySetup } from "../hosts/openclaw/config.ts";
import { formsOf } from "../hosts/openclaw/forms.ts";
import { installRelease } from "../hosts/openclaw/install/release.ts";
import { findPlugins } from "../hosts/openclaw/plugins/find.ts";
import type { PluginSource } from "../hosts/openclaw/plugins/source.ts";
import { attachStack } from "../engine/attach.ts";
import { bootStack } from "../engine/boot.ts";
import { settle } from "../engine/change.ts";
import type { RunningStack } from "../settings/attachment.ts";
import type { Settings } from "../settings/load.ts";
import { type Resources, startResources } from "../engine/resources.ts";
import type { Stack } from "../engine/stack.ts";
import { UsageError } from "../system/errors.ts";
import { quoted, unique } from "../system/values.ts";
import type { Selection } from "./selection.ts";

export interface Suite {
  stack: Stack;
  selection: Selection;
  /** Every plugin that the settings name, whether this run loads it or not. */
  plugins: PluginSource[];
}

/** Starts what the chosen projects need. A whole run loads every plugin, so that one with no project is noticed. */
export async function startSuite(settings: Settings, selection: Selection, running?: RunningStack): Promise<Suite> {
  const plugins = findPlugins(settings.root, settings.plugins);
  const { chosen, whole } = selection;
  for (const { name, plugins: claimed = [] } of chosen) {
    const unknown = claimed.filter((id) => !plugins.some((plugin) => plugin.id === id));
    if (unknown.length > 0) {
      throw new UsageError(
        `The project "${name}" names the plugin ${quoted(unknown)}, but the settings find only ${quoted(plugins.map(({ id }) => id))}.`,
      );
    }
  }
  const loaded = plugins.filter(
    ({ id }) => whole || chosen.length === 0 || chosen.some((project) => project.plugins?.includes(id) ?? true),
  );
  const services = unique(chosen.flatMap((project) => project.services ?? Object.keys(settings.services)));

  if (running)
    return { stack: await attachStack({ settings, running, plugins: loaded, services }), selection, plugins };

  const resources = await startResources(settings, services);
  try {
    const stack = await bootForSuite(resources, loaded, { chatPage: chosen.some(({ chatPage }) => chatPage) });
    return { stack, selection, plugins };
  } catch (error) {
    await resources.stop();
    throw error;
  }
}

export async function bootForSuite(
  resources: Resources,
  plugins: PluginSource[],
  setup: Partial<GatewaySetup>,
): Promise<Stack> {
  const { settings } = resources;
  const host = await installRelease(settings.environment.OPENCLAW_VERSION, settings.environment);
  formsOf(host.facts.version, settings.environment.DISPATCH_PROBE_FORMS);
  // Any test may pick its form with `test.use`. A test's own servers are on loopback.
  const forms = formsOf(host.facts.version, "all");
  return bootStack({
    resources,
    host,
    plugins,
    forms,
    setup,
    allowedHosts: ["localhost"],
    whenReady: (gateway) => settle(gateway, settings),
  });
}
