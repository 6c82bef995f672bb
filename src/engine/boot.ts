import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import type { PluginEvidence } from "../evidence/plugin.ts";
import { type Subject, toolNames } from "../evidence/subject.ts";
import type { Forms } from "../hosts/forms.ts";
import type { Release } from "../hosts/host.ts";
import type { Plugin } from "../hosts/plugin.ts";
import type { SessionPlan, Setup } from "../hosts/session.ts";
import { printable } from "../report/text.ts";
import { headlineOf, KitError, messageOf, UsageError } from "../system/errors.ts";
import { PortTaken } from "../system/ports.ts";
import { say, step } from "../system/progress.ts";
import { count, shorten } from "../system/values.ts";
import { callControlPastHooks } from "./control.ts";
import { assertHealthy, unwritable } from "./health.ts";
import { lookUpTools } from "./look.ts";
import type { Resources } from "./resources.ts";
import { addPlugins } from "./secrets.ts";
import type { Stack } from "./stack.ts";
import { crashedPlugins, superviseStart } from "./supervise.ts";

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
  whenReady?: (stack: Stack) => Promise<void>;
}

/** `folder` has the files of its session. */
export type Booted = Stack & Pick<SessionPlan, "folder">;

interface BootFailure {
  problem: string;
  blamed: PluginEvidence[];
  /** What to hold against a plugin that turns out to cause this on its own. */
  suspects: PluginEvidence[];
}

const MAX_TOOLS = 5000;
const OUTSIDE_CAUSE = /EADDRINUSE|already (in use|listening)|ENOSPC|could not be started/;
const DISK_FULL = /no space left on device|disk quota exceeded|database or disk is full/i;

/** One at a time, since installs compete for the same cache and the same processor. */
export async function installAll(release: Release, sources: Plugin[], run: Resources): Promise<Plugin[]> {
  run.secrets.publish([release.facts.label]);
  addPlugins(run, sources);
  const plugins: Plugin[] = [];
  for (const source of sources) plugins.push(await run.host.kind.install(source, release, run));
  return plugins;
}

/** Boots a session and dispatches the control tool. A plugin that prevents either is left out, and blamed alone. */
export async function bootStack(plan: BootPlan): Promise<Booted> {
  const { resources, release } = plan;
  assertWithinToolLimit(plan.plugins.map((source) => resources.host.kind.inspect(source, undefined, release)));
  const excluded = unloadable(plan.plugins, plan);
  for (;;) {
    const plugins = plan.plugins.filter(({ id }) => !excluded.some((plugin) => plugin.id === id));
    const result = await attempt({ ...plan, plugins });
    if (!("problem" in result)) return { ...result, excluded };
    excluded.push(
      ...(result.blamed.length > 0 ? result.blamed : await isolate({ ...plan, plugins, whenReady: undefined }, result)),
    );
  }
}

/** Asked before a boot, when only the manifests are known, and again once the plugins have registered. */
function assertWithinToolLimit(plugins: PluginEvidence[]): void {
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

/** A package that the host would not install is loaded as it was unpacked, to show what else is wrong with it. */
export function unloadable(plugins: Plugin[], { resources, release }: BootPlan): PluginEvidence[] {
  return plugins
    .filter(({ failure }) => failure && failure.kind !== "not-installed")
    .map((source) => resources.host.kind.inspect(source, resources.pluginConfig[source.id], release));
}

/** Before a plugin is blamed for not loading, the host gets it with no copy and no tap. If it loads so, the kit is at fault. */
export async function assertFailUntouched(plan: BootPlan, subjects: Subject[]): Promise<void> {
  const failures = new Map(subjects.map(({ plugin }) => [plugin.id, plugin.failure]));
  const plugins = plan.plugins
    .filter(({ id, isUntouched }) => isUntouched === false && failures.get(id)?.kind === "not-loaded")
    .map((source) => ({ ...source, isUntouched: true }));
  if (plugins.length === 0) return;
  const result = await attempt({ ...plan, plugins, whenReady: undefined });
  if ("problem" in result) return;
  const loaded = result.session.plugins().find(({ failure }) => !failure);
  await result.session.stop();
  if (loaded)
    throw new KitError(
      `${plan.release.facts.label} loads ${loaded.id} as it is, so the plugin is not to blame that the kit's copy of it failed: ${failures.get(loaded.id)?.detail}`,
    );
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
function attempt(plan: BootPlan): Promise<Booted | BootFailure> {
  return attemptOnNewPort(plan).catch((error: unknown) => {
    if (!(error instanceof PortTaken)) throw error;
    say(`${error.message} The gateway moves to another.`);
    return attemptOnNewPort(plan);
  });
}

async function attemptOnNewPort(plan: BootPlan): Promise<Booted | BootFailure> {
  const { resources, release, plugins, forms } = plan;
  const amount = count(plugins.length, "plugin");
  const title = plugins[0]?.isUntouched
    ? `Trying ${amount} untouched, since the kit's copy did not load`
    : `Starting ${release.facts.label} with ${amount}`;
  return step(title, async () => {
    const planned = sessionPlan(plan);
    const session = await release.start(planned).catch((error: unknown) => {
      throw error instanceof Error && "syscall" in error
        ? new KitError(`The plugins cannot be copied for ${release.facts.label}: ${error.message}`)
        : error;
    });
    const stack = { resources, facts: release.facts, session, forms, excluded: [], folder: planned.folder };
    try {
      const problem = await prove(stack, plan);
      await assertHealthy(stack);
      const blamed =
        problem === undefined ? [] : [...crashedPlugins(session), ...((await session.rejectedPlugins?.()) ?? [])];
      // The host removes a copy that did not fit, so the disk may have room again by now.
      const diskFull = [...blamed, ...session.plugins()].find(({ failure }) => DISK_FULL.test(failure?.detail ?? ""));
      if (diskFull?.failure) throw unwritable(resources.scratch, diskFull.failure.detail);
      assertWithinToolLimit(session.plugins());
      if (problem === undefined) return stack;
      if (blamed.length === 0 && (OUTSIDE_CAUSE.test(problem) || DISK_FULL.test(problem))) throw new KitError(problem);
      const kind = session.state().phase === "ended" ? ("crashed" as const) : ("obstructs" as const);
      const suspects = session
        .plugins()
        .map((plugin) => ({ ...plugin, failure: { kind, detail: detailFor(plugin, problem) } }));
      await session.stop();
      return { problem, blamed, suspects };
    } catch (error) {
      await session.stop();
      throw error;
    }
  });
}

/** What is wrong with the session, if anything. Trouble with the rest of the stack is thrown. */
async function prove(stack: Stack, { whenReady }: BootPlan): Promise<string | undefined> {
  const { session, resources, facts, forms } = stack;
  const [bootProblem] = await Promise.all([superviseStart(stack), resources.database.ready, resources.services.ready]);
  if (bootProblem !== undefined) return bootProblem;

  try {
    for (const form of facts.controlTool ? forms.slice(0, facts.hasProcessPerForm ? undefined : 1) : []) {
      const answer = await callControlPastHooks(stack, form);
      if ("problem" in answer) return answer.problem;
    }
    await lookUpTools(stack);
    // Only now: a first turn can hold the main thread for long enough to look like a drop.
    await whenReady?.(stack);
    return undefined;
  } catch (error) {
    if (session.state().phase === "ended") return messageOf(error);
    throw error;
  }
}

/** A session's problem as it is held against one plugin: of the log, only an error that names that plugin. */
export function detailFor({ log }: PluginEvidence, problem: string): string {
  const logged = log.findLast((line) => /error|failed/i.test(line));
  return `${shorten(headlineOf(problem), 600)}${logged ? ` The log says: ${shorten(logged, 300)}` : ""}`;
}

export function sessionPlan({ resources, plugins, forms, setup, madeUpCalls }: BootPlan): SessionPlan {
  const { settings, pluginConfig } = resources;
  const mocks = resources.mocks.all;
  return {
    run: resources,
    folder: mkdtempSync(join(resources.scratch, "session-")),
    plugins,
    forms,
    madeUpCalls,
    claims: mocks.map(({ url, hosts }) => ({ hosts, port: Number(url.port) })),
    allowedHosts: [...mocks.map(({ url }) => url.host), ...settings.allowHosts],
    setup: { agents: settings.agents, pluginConfig, ...setup },
  };
}
