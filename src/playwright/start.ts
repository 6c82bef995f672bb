import { attachStack } from "../engine/attach.ts";
import { assertFailUntouched, installAll } from "../engine/boot.ts";
import { subjectsOf } from "../engine/judging.ts";
import { untilStable } from "../engine/change.ts";
import { Driver } from "../engine/driver.ts";
import { startResources } from "../engine/resources.ts";
import { publishRegistered } from "../engine/secrets.ts";
import { formsMeantFor, type HostPlugins, pluginsOfSuite } from "../hosts/choice.ts";
import { chooseForms } from "../hosts/forms.ts";
import type { Plugin } from "../hosts/plugin.ts";
import { defaultHost } from "../hosts/index.ts";
import type { RunningStack } from "../settings/attachment.ts";
import type { Settings } from "../settings/load.ts";
import { UsageError } from "../system/errors.ts";
import { assertCanStartHosts } from "../system/platform.ts";
import { quoted, unique } from "../system/values.ts";
import type { Selection, SuiteProject } from "./selection.ts";

/** What a run does on one host. */
export interface Suite {
  stack: Driver;
  /** With that host's projects alone. */
  selection: Selection;
  /** Every plugin of that host that the settings name, whether this run loads it or not. */
  plugins: Plugin[];
}

export interface SuitePlan {
  settings: Settings;
  selection: Selection;
  hosts: (HostPlugins & { selection: Selection })[];
}

/** Gives each project to its host: the one that it names, else the one whose plugins it names, else the first. */
export function planSuite(settings: Settings, selection: Selection): SuitePlan {
  const groups = pluginsOfSuite(settings, [...selection.all, ...selection.needed]);
  const groupOf = ({ host: name, plugins: [id] = [] }: SuiteProject): HostPlugins | undefined =>
    name
      ? groups.find(({ host }) => host.name === name)
      : (groups.find(({ plugins }) => plugins.some((plugin) => plugin.id === id)) ?? groups[0]);
  for (const project of selection.needed) {
    const known = groupOf(project)?.plugins.map(({ id }) => id);
    if (!known)
      throw new UsageError(
        `The project "${project.name}" is for ${project.host}, but the settings find no plugin of that host.`,
      );
    const unknown = project.plugins?.filter((id) => !known.includes(id)) ?? [];
    if (unknown.length > 0)
      throw new UsageError(
        `The project "${project.name}" names the plugin ${quoted(unknown)}, but the settings find only ${quoted(known)}.`,
      );
  }
  const hosts = groups.map((group) => {
    const own = (projects: SuiteProject[]): SuiteProject[] => projects.filter((project) => groupOf(project) === group);
    const claimants = own([...selection.all, ...selection.chosen]).filter(({ isSetup }) => !isSetup);
    const unclaimed = group.plugins
      .map(({ id }) => id)
      .filter((id) => !claimants.some(({ plugins }) => plugins?.includes(id) ?? true));
    // A set-up project with nothing to answer for is no part of the suite.
    const answering = (projects: SuiteProject[]): SuiteProject[] =>
      own(projects).flatMap((project) =>
        !project.isSetup ? project : unclaimed.length > 0 ? { ...project, plugins: unclaimed } : [],
      );
    const { all, chosen, needed } = selection;
    return {
      ...group,
      selection: { ...selection, all: answering(all), chosen: answering(chosen), needed: own(needed) },
    };
  });
  return { settings, selection, hosts };
}

/** Starts the hosts that the chosen projects need. A whole run loads every plugin, so that one with no project is noticed. */
export async function startSuites({ settings, selection, hosts }: SuitePlan, running?: RunningStack): Promise<Suite[]> {
  if (!running) assertCanStartHosts();
  const loadsAll = selection.whole || selection.chosen.length === 0;
  const needed = hosts.filter((each) => loadsAll || each.selection.needed.length > 0);
  const started = await Promise.allSettled(
    needed.map((each) => startOnHost(settings, each, loadsAll, each.host === defaultHost ? running : undefined)),
  );
  const suites = started.flatMap((result) => (result.status === "fulfilled" ? result.value : []));
  const failure = started.find((result) => result.status === "rejected");
  for (const { stack } of suites) publishRegistered(settings.secrets, stack.session.plugins());
  if (!failure) return suites;
  await Promise.allSettled(suites.map(({ stack }) => stack.stop()));
  throw failure.reason;
}

async function startOnHost(
  settings: Settings,
  { host, plugins, selection }: SuitePlan["hosts"][number],
  loadsAll: boolean,
  running: RunningStack | undefined,
): Promise<Suite> {
  const { needed } = selection;
  const loaded = plugins.filter(
    ({ id }) => loadsAll || needed.some((project) => project.plugins?.includes(id) ?? true),
  );
  const services = unique(needed.flatMap((project) => project.services ?? Object.keys(settings.services)));

  if (running && loaded.some(({ isServer }) => isServer))
    throw new UsageError("mcpServers needs a gateway of the kit's own, since an attached one cannot reach its proxy.");
  if (running)
    return { stack: await attachStack({ host, settings, running, plugins: loaded, services }), selection, plugins };

  const resources = await startResources(host, settings, services, { isSuite: true });
  try {
    const release = await host.open(undefined, settings.environment);
    chooseForms(release.facts, formsMeantFor(host, settings.environment.DISPATCH_PROBE_FORMS));
    const stack = await Driver.start({
      resources,
      release,
      plugins: await installAll(release, loaded, resources),
      // Any test may pick its form with `test.use`.
      forms: chooseForms(release.facts, "all"),
      setup: { chatPage: needed.some(({ chatPage }) => chatPage) },
      whenReady: untilStable,
    });
    await assertFailUntouched(stack.plan, subjectsOf(stack, true)).catch(async (error: unknown) => {
      await stack.session.stop();
      throw error;
    });
    return { stack, selection, plugins };
  } catch (error) {
    await resources.stop();
    throw error;
  }
}
