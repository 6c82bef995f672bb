import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { globSync } from "tinyglobby";
import type { Settings } from "../settings/load.ts";
import type { FormChoice } from "../settings/schema.ts";
import type { Host, Plugin } from "./host.ts";
import { defaultHost, hosts } from "./index.ts";

export interface HostPlugins {
  host: Host;
  plugins: Plugin[];
}

/**
 * Sorts names or patterns of plugins by whose they are. What no host recognises, such as a package, is the default
 * host's. With no pattern, `root` itself decides.
 */
export function byHost(root: string, patterns: string[]): { host: Host; patterns: string[] }[] {
  const ownerOf = (folder: string): Host | undefined => hosts.find((host) => host.recognises(folder));
  if (patterns.length === 0) return [{ host: ownerOf(root) ?? defaultHost, patterns }];
  const exclusions = patterns.filter((pattern) => pattern.startsWith("!"));
  const sorted = patterns
    .filter((pattern) => !exclusions.includes(pattern))
    .map((pattern) => {
      const options = { cwd: root, onlyDirectories: true, absolute: true, expandDirectories: false };
      const folders = existsSync(resolve(root, pattern))
        ? [resolve(root, pattern)]
        : globSync([pattern, ...exclusions], { ...options, ignore: ["**/node_modules/**"] });
      const owners = folders.flatMap((folder) => ownerOf(folder) ?? []);
      return { pattern, owners: owners.length > 0 ? owners : [defaultHost] };
    });
  return hosts.flatMap((host) => {
    const own = sorted.filter(({ owners }) => owners.includes(host)).map(({ pattern }) => pattern);
    return own.length > 0 || (sorted.length === 0 && host === defaultHost)
      ? { host, patterns: [...own, ...exclusions] }
      : [];
  });
}

export function pluginsOfSettings({ root, plugins }: Pick<Settings, "root" | "plugins">): HostPlugins[] {
  return byHost(root, plugins).map(({ host, patterns }) => ({ host, plugins: host.findPlugins(root, patterns) }));
}

/** A list of forms that is meant for several hosts leaves a host that has none of them on its default. */
export function formsMeantFor(host: Host, choice: FormChoice | undefined): FormChoice | undefined {
  return Array.isArray(choice) && !choice.some((form) => host.forms.includes(form)) ? undefined : choice;
}
