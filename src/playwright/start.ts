import type { Plugin } from "../hosts/host.ts";
import { defaultHost } from "../hosts/index.ts";
import type { OwnedSession, Setup } from "../hosts/session.ts";
import { attachStack } from "../engine/attach.ts";
import { bootStack } from "../engine/boot.ts";
import { untilStable } from "../engine/change.ts";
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
  plugins: Plugin[];
}

/** Starts what the chosen projects need. A whole run loads every plugin, so that one with no project is noticed. */
export async function startSuite(settings: Settings, selection: Selection, running?: RunningStack): Promise<Suite> {
  const host = defaultHost;
  const plugins = host.findPlugins(settings.root, settings.plugins);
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
    return { stack: await attachStack({ host, settings, running, plugins: loaded, services }), selection, plugins };

  const resources = await startResources(host, settings, services);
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
  plugins: Plugin[],
  setup: Partial<Setup>,
): Promise<Stack<OwnedSession>> {
  const { host, settings } = resources;
  const release = await host.install(undefined, settings.environment);
  release.forms(settings.environment.DISPATCH_PROBE_FORMS);
  // Any test may pick its form with `test.use`. A test's own servers are on loopback.
  const forms = release.forms("all");
  return bootStack({
    resources,
    release,
    plugins,
    forms,
    setup,
    allowedHosts: ["localhost"],
    whenReady: (session) => untilStable(session, settings),
  });
}
