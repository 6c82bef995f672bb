import { resolve } from "node:path";
import { runBuild } from "../engine/build.ts";
import { byHost, type HostPlugins, pluginsOfSettings } from "../hosts/choice.ts";
import type { Host } from "../hosts/host.ts";
import { findSettingsFile, type Settings } from "../settings/load.ts";
import { UsageError } from "../system/errors.ts";
import { ownNewFolder } from "../system/ownership.ts";
import { say } from "../system/progress.ts";

/** A host that a flag or a command is for. */
export interface HostChoice {
  host: Host;
  /** The flag or command, as the user typed it. */
  chosenBy: string;
}

/** The plugins that were named, else those of the settings. With a `choice`, the settings' other plugins are left out. */
export async function findPlugins(names: string[], settings: Settings, choice?: HostChoice): Promise<HostPlugins[]> {
  await runBuild(settings);
  const { root } = settings;
  const isNamed = names.length > 0;
  const ofSettings = isNamed ? [] : pluginsOfSettings(settings, choice?.host);
  if (ofSettings.length > 0) return ofSettings;
  const all = byHost(isNamed ? process.cwd() : root, isNamed ? names : settings.plugins);
  const chosen = choice ? all.filter(({ host }) => host === choice.host) : all;
  const stranger = all.find((each) => !chosen.includes(each));
  if (choice && stranger) {
    const [pattern = root] = stranger.patterns;
    // Where no host recognises it, the chosen one says best what it lacks.
    if (!stranger.host.kind.recognises(resolve(root, pattern))) choice.host.kind.find(root, [pattern]);
    throw new UsageError(
      `${choice.chosenBy} is for plugins of ${choice.host.kind.label}, and has no meaning for ${pattern}, which is for ${stranger.host.kind.label}.`,
    );
  }
  for (const folder of names.map((name) => resolve(name)).filter((path) => path !== root)) {
    const file = findSettingsFile(folder);
    if (file) say(`${file} is not read, since settings come from the current folder. Run the command there to use it.`);
  }
  const found: HostPlugins[] = [];
  for (const { host, patterns } of chosen) {
    const plugins = await host.kind.resolve(patterns, ownNewFolder().path);
    found.push({ host, plugins });
  }
  return found;
}
