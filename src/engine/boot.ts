import type { PluginEvidence } from "../evidence/plugin.ts";
import type { Forms, Plugin, Release } from "../hosts/host.ts";
import type { OwnedSession, SessionPlan, Setup } from "../hosts/session.ts";
import { printable } from "../report/text.ts";
import { headlineOf, KitError, messageOf } from "../system/errors.ts";
import { PortTaken } from "../system/ports.ts";
import { say, step } from "../system/progress.ts";
import { count, shorten } from "../system/values.ts";
import { callControlPastHooks } from "./blocking-hooks.ts";
import { assertHealthy, unwritable } from "./health.ts";
import { lookUpTools } from "./look.ts";
import type { Resources } from "./resources.ts";
import { addPlugins } from "./secrets.ts";
import type { Stack } from "./stack.ts";
import { assertWithinToolLimit } from "./tool-limit.ts";

export interface BootPlan {
  resources: Resources;
  release: Release;
  plugins: Plugin[];
  /** The forms that turns may use. The session starts in the first. */
  forms: Forms;
  /** In place of what the settings give. */
  setup?: Partial<Setup>;
  madeUpCalls?: SessionPlan["madeUpCalls"];
  /** Runs once the control tool has been dispatched. */
  whenReady?: (session: OwnedSession) => Promise<void>;
}

interface BootFailure {
  problem: string;
  blamed: PluginEvidence[];
  /** What to hold against a plugin that turns out to cause this on its own. */
  suspects: PluginEvidence[];
}

const OUTSIDE_CAUSE = /EADDRINUSE|already (in use|listening)|ENOSPC|could not be started/;
const DISK_FULL = /no space left on device|disk quota exceeded|database or disk is full/i;

/** One at a time, since installs compete for the same cache and the same processor. */
export async function installAll(release: Release, sources: Plugin[], run: Resources): Promise<Plugin[]> {
  run.secrets.publish([release.facts.label]);
  addPlugins(run, sources);
  const plugins: Plugin[] = [];
  for (const source of sources) plugins.push(await release.installPlugin(source, run));
  return plugins;
}

/** Boots a session and dispatches the control tool. A plugin that prevents either is left out, and blamed alone. */
export async function bootStack(plan: BootPlan): Promise<Stack<OwnedSession>> {
  const { pluginConfig } = plan.resources;
  assertWithinToolLimit(plan.plugins.map((source) => plan.release.inspect(source, undefined)));
  // A package that the host would not install is loaded as it was unpacked, to show what else is wrong with it.
  const excluded = plan.plugins
    .filter(({ failure }) => failure && failure.kind !== "not-installed")
    .map((source) => plan.release.inspect(source, pluginConfig[source.id]));
  for (;;) {
    const plugins = plan.plugins.filter(({ id }) => !excluded.some((plugin) => plugin.id === id));
    const result = await attempt({ ...plan, plugins });
    if (!("problem" in result)) return { ...result, excluded };
    excluded.push(
      ...(result.blamed.length > 0 ? result.blamed : await isolate({ ...plan, plugins, whenReady: undefined }, result)),
    );
  }
}

/** With no direct evidence, a plugin is blamed only if the session works without it and fails with it alone. */
async function isolate(plan: BootPlan, failure: BootFailure): Promise<PluginEvidence[]> {
  const tryWith = async (plugins: Plugin[]): Promise<BootFailure | undefined> => {
    const result = await attempt({ ...plan, plugins });
    if ("problem" in result) return result;
    await result.session.stop();
    return undefined;
  };
  const narrow = async (plugins: Plugin[]): Promise<PluginEvidence[]> => {
    const failed = await tryWith(plugins);
    if (!failed || failed.blamed.length > 0) return failed?.blamed ?? [];
    return plugins.length === 1 ? failed.suspects : halves(plugins);
  };
  const halves = async (plugins: Plugin[]): Promise<PluginEvidence[]> => {
    const middle = Math.ceil(plugins.length / 2);
    const first = await narrow(plugins.slice(0, middle));
    return first.length > 0 || middle === plugins.length ? first : narrow(plugins.slice(middle));
  };

  const { label } = plan.release.facts;
  const problem = shorten(failure.problem, 400);
  say(`${label} failed, so the plugins are tried in smaller groups. ${printable(problem)}`);
  const bare = plan.plugins.length === 0 ? failure : await tryWith([]);
  if (bare) throw new KitError(`${label} fails with no plugin under test loaded, so none is to blame. ${bare.problem}`);
  const blamed = await halves(plan.plugins);
  if (blamed.length === 0)
    throw new KitError(`${label} failed, and no single plugin makes it fail again. ${failure.problem}`);
  return blamed;
}

/** A port is free only until the session listens on it. Nothing else knows it yet, so one that is lost is replaced. */
function attempt(plan: BootPlan): Promise<Stack<OwnedSession> | BootFailure> {
  return attemptOnNewPort(plan).catch((error: unknown) => {
    if (!(error instanceof PortTaken)) throw error;
    say(`${error.message} The gateway moves to another.`);
    return attemptOnNewPort(plan);
  });
}

async function attemptOnNewPort(plan: BootPlan): Promise<Stack<OwnedSession> | BootFailure> {
  const { resources, release, plugins, forms } = plan;
  return step(`Starting ${release.facts.label} with ${count(plugins.length, "plugin")}`, async () => {
    const session = await release.start(sessionPlan(plan)).catch((error: unknown) => {
      throw error instanceof Error && "syscall" in error
        ? new KitError(`The plugins cannot be copied for ${release.facts.label}: ${error.message}`)
        : error;
    });
    const stack = { resources, session, forms, excluded: [] };
    try {
      const problem = await prove(stack, plan);
      await assertHealthy(stack);
      const blamed = problem === undefined ? [] : [...session.crashedPlugins(), ...(await session.rejectedPlugins())];
      // The host removes a copy that did not fit, so the disk may have room again by now.
      const diskFull = [...blamed, ...session.plugins()].find(({ failure }) => DISK_FULL.test(failure?.detail ?? ""));
      if (diskFull?.failure) throw unwritable(resources.scratch, diskFull.failure.detail);
      assertWithinToolLimit(session.plugins());
      if (problem === undefined) return stack;
      if (blamed.length === 0 && (OUTSIDE_CAUSE.test(problem) || DISK_FULL.test(problem))) throw new KitError(problem);
      const kind = session.hasEnded() ? ("crashed" as const) : ("obstructs" as const);
      const suspects = session
        .plugins()
        .map((plugin) => ({ ...plugin, failure: { kind, detail: detailFor(plugin, problem) } }));
      await session.stop();
      return { problem, blamed, suspects };
    } catch (error) {
      await session.kill();
      throw error;
    }
  });
}

/** What is wrong with the session, if anything. Trouble with the rest of the stack is thrown. */
async function prove(stack: Stack<OwnedSession>, { whenReady }: BootPlan): Promise<string | undefined> {
  const { session, resources } = stack;
  const [bootProblem] = await Promise.all([session.untilReady(), resources.database.ready, resources.services.ready]);
  if (bootProblem !== undefined) return bootProblem;

  try {
    for (const form of session.hasProcessPerForm ? stack.forms : [stack.forms[0]]) {
      const answer = await callControlPastHooks(stack, form);
      session.assertUndisturbed();
      if ("problem" in answer) return answer.problem;
    }
    await lookUpTools(stack);
    // Only now: a first turn can hold the main thread for long enough to look like a drop.
    await whenReady?.(session);
    await session.prepareAudit();
    return undefined;
  } catch (error) {
    if (session.hasEnded()) return messageOf(error);
    throw error;
  }
}

/** A session's problem as it is held against one plugin: of the log, only an error that names that plugin. */
export function detailFor({ log }: PluginEvidence, problem: string): string {
  const logged = log.findLast((line) => /error|failed/i.test(line));
  return `${shorten(headlineOf(problem), 600)}${logged ? ` The log says: ${shorten(logged, 300)}` : ""}`;
}

function sessionPlan({ resources, plugins, forms, setup, madeUpCalls }: BootPlan): SessionPlan {
  const { settings, services, pluginConfig } = resources;
  const mocks = Object.entries(services.addresses).map(([name, { gatewayUrl }]) => ({
    url: new URL(gatewayUrl),
    hosts: settings.services[name]?.hosts ?? [],
  }));
  return {
    run: resources,
    plugins,
    forms,
    madeUpCalls,
    claims: mocks.map(({ url, hosts }) => ({ hosts, port: Number(url.port) })),
    allowedHosts: [...mocks.map(({ url }) => url.host), ...settings.allowHosts],
    setup: { agents: settings.agents, pluginConfig, ...setup },
  };
}
