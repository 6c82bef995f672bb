import type { Settings } from "../settings/load.ts";
import { asClientsMeanThem, type ServerEntries } from "../settings/mcp.ts";
import type { FormChoice } from "../settings/schema.ts";
import { besideOthers } from "./distinct.ts";
import type { Host } from "./host.ts";
import type { Plugin } from "./plugin.ts";
import { defaultHost, hosts, serverHosts } from "./index.ts";
import { foldersNamed, isExclusion } from "./patterns.ts";

export interface HostPlugins {
  host: Host;
  plugins: Plugin[];
}

/**
 * Sorts names or patterns of plugins by whose they are. What no host recognises, such as a package, is the default
 * host's. With no pattern, `root` itself decides.
 */
export function byHost(root: string, patterns: string[]): { host: Host; patterns: string[] }[] {
  const ownerOf = (folder: string): Host | undefined => hosts.find((host) => host.kind.recognises(folder));
  if (patterns.length === 0) return [{ host: ownerOf(root) ?? defaultHost, patterns }];
  const sorted = foldersNamed(root, patterns).map(({ pattern, folders }) => {
    const owners = folders.flatMap((folder) => ownerOf(folder) ?? []);
    return { pattern, owners: owners.length > 0 ? owners : [defaultHost] };
  });
  return hosts.flatMap((host) => {
    const own = sorted.filter(({ owners }) => owners.includes(host)).map(({ pattern }) => pattern);
    return own.length > 0 || (sorted.length === 0 && host === defaultHost)
      ? { host, patterns: [...own, ...patterns.filter(isExclusion)] }
      : [];
  });
}

/** The plugins and MCP servers of the settings. With servers and no patterns, the folder itself need not be a plugin. */
export function pluginsOfSettings({ root, plugins, mcpServers }: Settings, only?: Host): HostPlugins[] {
  const servers = asClientsMeanThem(mcpServers, root);
  const hasNoPlugin =
    plugins.length === 0 && Object.keys(servers).length > 0 && !hosts.some((host) => host.kind.recognises(root));
  const groups = (hasNoPlugin ? [] : byHost(root, plugins))
    .filter(({ host }) => !only || host === only)
    .map(({ host, patterns }) => ({ host, plugins: host.kind.find(root, patterns) }));
  return !only || only === defaultHost ? withServers(groups, servers) : groups;
}

/** A suite's servers also go to each agent that a project names, and to the default host only if a project is left for it. */
export function pluginsOfSuite(settings: Settings, projects: { host?: string; isSetup?: boolean }[]): HostPlugins[] {
  const agents = serverHosts.filter((host) => host !== defaultHost && projects.some((each) => each.host === host.name));
  const isDefaultUsed = projects.some(({ host = defaultHost.name, isSetup }) => host === defaultHost.name && !isSetup);
  const groups = pluginsOfSettings(settings).map(({ host, plugins }) => ({
    host,
    plugins: plugins.filter(({ isServer }) => !isServer || isDefaultUsed || agents.length === 0),
  }));
  const servers = asClientsMeanThem(settings.mcpServers, settings.root);
  return [...groups, ...agents.map((host) => serversOn(host, servers))].filter(({ plugins }) => plugins.length > 0);
}

export function serversOn(host: Host, entries: ServerEntries): HostPlugins {
  return { host, plugins: host.kind.serverPlugins?.(entries) ?? [] };
}

/** Servers go behind the default host. */
export function withServers(groups: HostPlugins[], entries: ServerEntries): HostPlugins[] {
  const servers = serversOn(defaultHost, entries).plugins;
  if (servers.length === 0) return groups;
  const plugins = groups.find(({ host }) => host === defaultHost)?.plugins ?? [];
  const others = groups.filter(({ host }) => host !== defaultHost);
  return [{ host: defaultHost, plugins: [...plugins, ...besideOthers(servers, plugins)] }, ...others];
}

/** A list of forms that is meant for several hosts leaves a host that has none of them on its default. */
export function formsMeantFor(host: Host, choice: FormChoice | undefined): FormChoice | undefined {
  return Array.isArray(choice) && !choice.some((form) => host.dialect.forms.includes(form)) ? undefined : choice;
}
