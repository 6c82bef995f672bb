import { findPlugins, type HostChoice } from "../check/find-plugins.ts";
import type { CheckRequest } from "../check/request.ts";
import { runBuild } from "../engine/build.ts";
import { formsMeantFor, type HostPlugins, serversOn, withServers } from "../hosts/choice.ts";
import { chooseForms } from "../hosts/forms.ts";
import type { Host, Release } from "../hosts/host.ts";
import { defaultHost, hosts, serverHosts } from "../hosts/index.ts";
import type { Installation } from "../hosts/installation.ts";
import type { Settings } from "../settings/load.ts";
import { asClientsMeanThem, type ServerEntries, serversInFile, serversOnCommandLine } from "../settings/mcp.ts";
import { UsageError } from "../system/errors.ts";
import { say } from "../system/progress.ts";
import { quoted, unique } from "../system/values.ts";
import type { CheckFlags } from "./check-flags.ts";

/** One request for each release of each host that has plugins to check. Every release is installed before any runs. */
export async function requestsOf(
  names: string[],
  flags: CheckFlags,
  settings: Settings,
  installation?: Installation,
): Promise<CheckRequest[]> {
  const groups = installation
    ? [{ host: defaultHost, plugins: installation.plugins }]
    : await groupsOnHosts(names, flags, settings);
  const requests: CheckRequest[] = [];
  for (const { host, plugins } of groups) {
    const choice = flags.forms ?? settings.environment.DISPATCH_PROBE_FORMS;
    const forms = groups.length > 1 ? formsMeantFor(host, choice) : choice;
    const releases: Release[] = [];
    const ofHostFlag = hostsNamed(flags.host ?? []).flatMap((each) => (each.host === host ? [each.release] : []));
    const named = unique([...(releasesOf(host.name, flags) ?? []), ...ofHostFlag]);
    for (const wanted of named.length > 0 ? named : [undefined]) {
      const release = await host.open(wanted, settings.environment);
      if (releases.some(({ facts }) => facts.location === release.facts.location))
        say(`${wanted ?? host.name} is ${release.facts.label}, which was named already and runs once.`);
      else releases.push(release);
    }
    for (const release of releases) chooseForms(release.facts, forms);
    assertKnown(flags.builtin ?? [], releases);
    const { strict, standIn, allowWrites } = flags;
    requests.push(
      ...releases.map((release) => ({ settings, host, release, plugins, forms, standIn, strict, allowWrites })),
    );
  }
  return requests;
}

/** With `--host`, the servers go to each host that it names, and plugins to the default host if that is one of them. */
export async function groupsOnHosts(names: string[], flags: CheckFlags, settings: Settings): Promise<HostPlugins[]> {
  if (!flags.host) return groupsOf(names, flags, settings);
  const named = hostsNamed(flags.host).map(({ host }) => host);
  const chosen = serverHosts.filter((host) => named.includes(host) || releasesOf(host.name, flags));
  if (names.length > 0 && !chosen.includes(defaultHost))
    throw new UsageError(`An agent takes only MCP servers. To check ${names.join(", ")} too, add --host openclaw.`);
  const others = chosen.filter((host) => host !== defaultHost);
  const given = serversOf(flags);
  const servers = given ?? asClientsMeanThem(settings.mcpServers, settings.root);
  const onAgents = others.map((host) => serversOn(host, servers));
  if (onAgents[0]?.plugins.length === 0)
    throw new UsageError(
      "--host needs an MCP server that is switched on: give --mcp, --mcp-config, or mcpServers in the settings.",
    );
  if (chosen.includes(defaultHost)) return [...(await groupsOf(names, flags, settings)), ...onAgents];
  if (!given) await runBuild(settings);
  return onAgents;
}

/** What each value of `--host` names. */
export function hostsNamed(values: string[]): { host: Host; release?: string }[] {
  return values.flatMap((value) => {
    if (value === "all") return serverHosts.map((host) => ({ host }));
    const [name, release] = value.split(/@(.*)/s);
    const host = serverHosts.find((each) => each.name === name);
    if (host && release !== "") return { host, release };
    throw new UsageError(
      `--host takes all, or one of ${serverHosts.map((each) => each.name).join(", ")} with an optional @release, but got ${quoted([value])}.`,
    );
  });
}

function serversOf({ mcp = [], mcpConfig }: CheckFlags): ServerEntries | undefined {
  if (mcp.length === 0 && mcpConfig === undefined) return undefined;
  return { ...serversOnCommandLine(mcp), ...(mcpConfig !== undefined && serversInFile(mcpConfig)) };
}

async function groupsOf(names: string[], flags: CheckFlags, settings: Settings): Promise<HostPlugins[]> {
  const host = hosts.find(({ name }) => releasesOf(name, flags));
  const choice: HostChoice | undefined = host && { host, chosenBy: `--${host.name}` };
  const { builtin, mcpConfig } = flags;
  const servers = serversOf(flags);
  if (servers) {
    const groups = withServers(names.length > 0 ? await findPlugins(names, settings, choice) : [], servers);
    if (groups.length === 0) throw new UsageError(`Every server in ${mcpConfig} is switched off.`);
    return groups;
  }
  if (!builtin) return findPlugins(names, settings, choice);

  const groups = host && names.length === 0 ? [{ host, plugins: [] }] : await findPlugins(names, settings, choice);
  return groups.map((group) => {
    const own = group.host.kind.builtinPlugin?.(builtin);
    if (!own) throw new UsageError(`--builtin has no meaning for ${group.host.kind.label}. It goes with --gptme.`);
    if (group.plugins.some(({ id }) => id === own.id))
      throw new UsageError(`--builtin adds the plugin "${own.id}", and a folder has that name too. Check them apart.`);
    return { host: group.host, plugins: [...group.plugins, own] };
  });
}

/** Each host's flag has its name. */
function releasesOf(host: string, flags: CheckFlags): string[] | undefined {
  return Reflect.get(flags, host) as string[] | undefined;
}

function assertKnown(builtins: string[], releases: Release[]): void {
  const known = unique(releases.flatMap(({ facts }) => facts.builtinTools ?? []));
  const unknown = builtins.filter((name) => !known.includes(name));
  if (unknown.length > 0)
    throw new UsageError(
      `--builtin names ${quoted(unknown)}, but ${releases.map(({ facts }) => facts.label).join(" and ")} can offer only: ${known.join(", ")}.`,
    );
}
