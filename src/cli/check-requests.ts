import { findPlugins, type HostChoice } from "../check/find-plugins.ts";
import type { CheckRequest } from "../check/request.ts";
import { formsMeantFor, type HostPlugins, withServers } from "../hosts/choice.ts";
import { chooseForms } from "../hosts/forms.ts";
import type { Release } from "../hosts/host.ts";
import { defaultHost, hosts } from "../hosts/index.ts";
import type { Installation } from "../hosts/installation.ts";
import type { Settings } from "../settings/load.ts";
import { serversInFile, serversOnCommandLine } from "../settings/mcp.ts";
import { UsageError } from "../system/errors.ts";
import { say } from "../system/progress.ts";
import { quoted, unique } from "../system/values.ts";
import type { CheckFlags } from "./check-flags.ts";

/** One request for each release of each host that has plugins to check. Every release is installed before any runs. */
export async function requestsOf(
  names: string[],
  flags: CheckFlags,
  settings: Settings,
  installation: Installation | undefined,
): Promise<CheckRequest[]> {
  const groups = installation
    ? [{ host: defaultHost, plugins: installation.plugins }]
    : await groupsOf(names, flags, settings);
  const requests: CheckRequest[] = [];
  for (const { host, plugins } of groups) {
    const choice = flags.forms ?? settings.environment.DISPATCH_PROBE_FORMS;
    const forms = groups.length > 1 ? formsMeantFor(host, choice) : choice;
    const releases: Release[] = [];
    for (const wanted of releasesOf(host.name, flags) ?? [undefined]) {
      const release = await host.open(wanted, settings.environment);
      if (releases.some(({ facts }) => facts.location === release.facts.location))
        say(`${wanted} is ${release.facts.label}, which was named already and runs once.`);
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

async function groupsOf(names: string[], flags: CheckFlags, settings: Settings): Promise<HostPlugins[]> {
  const host = hosts.find(({ name }) => releasesOf(name, flags));
  const choice: HostChoice | undefined = host && { host, chosenBy: `--${host.name}` };
  const { builtin, mcp = [], mcpConfig } = flags;
  if (mcp.length > 0 || mcpConfig !== undefined) {
    const servers = { ...serversOnCommandLine(mcp), ...(mcpConfig !== undefined && serversInFile(mcpConfig)) };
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
