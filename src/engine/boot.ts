import type { Form } from "../evidence/forms.ts";
import type { PluginEvidence } from "../evidence/plugin.ts";
import { isConnected } from "../hosts/openclaw/client.ts";
import { gatewaySurface } from "../hosts/openclaw/forms.ts";
import type { InstalledRelease } from "../hosts/openclaw/install/release.ts";
import { type GatewayPlan, OwnedGateway } from "../hosts/openclaw/owned-gateway.ts";
import { FILES_CHANGED } from "../hosts/openclaw/log.ts";
import { evidenceAtRest } from "../hosts/openclaw/plugins/evidence.ts";
import type { PluginSource } from "../hosts/openclaw/plugins/source.ts";
import { printable } from "../report/text.ts";
import type { Resources } from "./resources.ts";
import type { Stack } from "./stack.ts";
import { KitError, messageOf } from "../system/errors.ts";
import { acceptsConnections, strangerAt } from "../system/ports.ts";
import { say, step } from "../system/progress.ts";
import { count, shorten } from "../system/values.ts";
import { briefRecorder, callControl } from "./control.ts";
import { blamedByTap, detailFor, rejectedBy } from "../hosts/openclaw/blame.ts";
import { isStuckLoading } from "./supervise.ts";
import { assertWithinToolLimit } from "./tool-limit.ts";
import { assertHealthy, unwritable } from "./health.ts";

export interface BootPlan {
  resources: Resources;
  host: InstalledRelease;
  plugins: PluginSource[];
  /** The forms that turns may use. The gateway starts in the first. */
  forms: [Form, ...Form[]];
  /** In place of what the settings give. */
  setup?: Partial<GatewayPlan["setup"]>;
  /** Beyond the run's own services and the allowHosts setting. */
  allowedHosts?: string[];
  madeUpCalls?: GatewayPlan["madeUpCalls"];
  /** Runs once the control tool has been dispatched. */
  whenReady?: (gateway: OwnedGateway) => Promise<void>;
}

interface BootFailure {
  problem: string;
  blamed: PluginEvidence[];
  /** What to hold against a plugin that turns out to cause this on its own. */
  suspects: PluginEvidence[];
}

/** The host copies each plugin's dependencies several times as it boots, which for a large one takes minutes. */
const BOOT_DEADLINE_MS = 600_000;
const OUTSIDE_CAUSE = /EADDRINUSE|already (in use|listening)|ENOSPC|could not be started/;
const DISK_FULL = /no space left on device|disk quota exceeded|database or disk is full/i;

class PortTaken extends KitError {}

/** Boots a gateway and dispatches the control tool. A plugin that prevents either is left out, and blamed alone. */
export async function bootStack(plan: BootPlan): Promise<Stack<OwnedGateway>> {
  const { pluginConfig } = plan.resources;
  assertWithinToolLimit(plan.plugins.map((source) => evidenceAtRest(source, undefined)));
  // A package that the host would not install is loaded as it was unpacked, to show what else is wrong with it.
  const excluded = plan.plugins
    .filter(({ failure }) => failure && failure.kind !== "not-installed")
    .map((source) => evidenceAtRest(source, pluginConfig[source.id]));
  for (;;) {
    const plugins = plan.plugins.filter(({ id }) => !excluded.some((plugin) => plugin.id === id));
    const result = await attempt({ ...plan, plugins });
    if (!("problem" in result)) return { ...result, excluded };
    excluded.push(
      ...(result.blamed.length > 0 ? result.blamed : await isolate({ ...plan, plugins, whenReady: undefined }, result)),
    );
  }
}

/** With no direct evidence, a plugin is blamed only if the gateway works without it and fails with it alone. */
async function isolate(plan: BootPlan, failure: BootFailure): Promise<PluginEvidence[]> {
  const tryWith = async (plugins: PluginSource[]): Promise<BootFailure | undefined> => {
    const result = await attempt({ ...plan, plugins });
    if ("problem" in result) return result;
    await result.gateway.stop();
    return undefined;
  };
  const narrow = async (plugins: PluginSource[]): Promise<PluginEvidence[]> => {
    const failed = await tryWith(plugins);
    if (!failed || failed.blamed.length > 0) return failed?.blamed ?? [];
    return plugins.length === 1 ? failed.suspects : halves(plugins);
  };
  const halves = async (plugins: PluginSource[]): Promise<PluginEvidence[]> => {
    const middle = Math.ceil(plugins.length / 2);
    const first = await narrow(plugins.slice(0, middle));
    return first.length > 0 || middle === plugins.length ? first : narrow(plugins.slice(middle));
  };

  say(`The gateway failed, so the plugins are tried in smaller groups. ${printable(shorten(failure.problem, 400))}`);
  const bare = plan.plugins.length === 0 ? failure : await tryWith([]);
  if (bare)
    throw new KitError(
      `${plan.host.facts.label} fails with no plugin under test loaded, so none is to blame. ${bare.problem}`,
    );
  const blamed = await halves(plan.plugins);
  if (blamed.length === 0)
    throw new KitError(`The gateway failed, and no single plugin makes it fail again. ${failure.problem}`);
  return blamed;
}

/** A port is free only until the gateway listens on it. Nothing else knows it yet, so one that is lost is replaced. */
function attempt(plan: BootPlan): Promise<Stack<OwnedGateway> | BootFailure> {
  return attemptOnNewPort(plan).catch((error: unknown) => {
    if (!(error instanceof PortTaken)) throw error;
    say(`${error.message} The gateway moves to another.`);
    return attemptOnNewPort(plan);
  });
}

async function attemptOnNewPort(plan: BootPlan): Promise<Stack<OwnedGateway> | BootFailure> {
  const { resources, host, plugins, forms } = plan;
  return step(`Starting ${host.facts.label} with ${count(plugins.length, "plugin")}`, async () => {
    const gateway = await OwnedGateway.start(gatewayPlan(plan)).catch((error: unknown) => {
      throw error instanceof Error && "syscall" in error
        ? new KitError(`The plugins cannot be copied for the gateway: ${error.message}`)
        : error;
    });
    const stack = { resources, gateway, forms, excluded: [] };
    try {
      const problem = await prove(stack, plan);
      await assertHealthy(stack);
      const blamed = problem === undefined ? [] : [...blamedByTap(gateway), ...(await rejectedBy(gateway))];
      // The host removes a copy that did not fit, so the disk may have room again by now.
      const diskFull = [...blamed, ...gateway.plugins()].find(({ failure }) => DISK_FULL.test(failure?.detail ?? ""));
      if (diskFull?.failure) throw unwritable(resources.scratch, diskFull.failure.detail);
      assertWithinToolLimit(gateway.plugins());
      if (problem === undefined) return stack;
      if (blamed.length === 0 && (OUTSIDE_CAUSE.test(problem) || DISK_FULL.test(problem))) throw new KitError(problem);
      const kind = gateway.process.ending() ? ("crashed" as const) : ("obstructs" as const);
      const suspects = gateway
        .plugins()
        .map((plugin) => ({ ...plugin, failure: { kind, detail: detailFor(plugin, problem) } }));
      await gateway.stop();
      return { problem, blamed, suspects };
    } catch (error) {
      // It may hardly have started, and so has nothing to keep from an orderly exit.
      await gateway.process.stop();
      throw error;
    }
  });
}

/** What is wrong with the gateway, if anything. Trouble with the rest of the stack is thrown. */
async function prove(stack: Stack<OwnedGateway>, { whenReady }: BootPlan): Promise<string | undefined> {
  const { gateway, resources } = stack;
  const [bootProblem] = await Promise.all([untilReady(gateway), resources.database.ready, resources.services.ready]);
  if (bootProblem !== undefined) return bootProblem;

  try {
    const answer = await callControl(stack, stack.forms[0]);
    const disturbed = gateway.log().find((line) => FILES_CHANGED.test(line));
    if (disturbed)
      throw new KitError(`Files changed while the host was loading them, so no plugin is judged. ${disturbed}`);
    if ("problem" in answer) return answer.problem;
    // Only now: a first turn can hold the main thread for long enough to look like a drop.
    await whenReady?.(gateway);
    await briefRecorder(stack);
    return undefined;
  } catch (error) {
    if (gateway.process.ending()) return messageOf(error);
    throw error;
  }
}

/** Gives what kept the gateway from getting ready, if anything did. */
async function untilReady(gateway: OwnedGateway): Promise<string | undefined> {
  const { url, process } = gateway;
  let listens = false;
  const isReady = async (): Promise<boolean> => {
    if (isStuckLoading(gateway, 0)) throw new Error("A plugin blocks the gateway while it loads.");
    if (!listens) {
      if (!(listens = await acceptsConnections(url))) return false;
      const stranger = strangerAt(url, process.pid);
      if (stranger) throw new PortTaken(`The gateway's port, ${new URL(url).port}, is taken by ${stranger}.`);
    }
    return isConnected(gateway);
  };
  try {
    await process.waitUntil("ready", isReady, BOOT_DEADLINE_MS);
    return undefined;
  } catch (error) {
    if (error instanceof PortTaken) throw error;
    return messageOf(error);
  }
}

function gatewayPlan({
  resources,
  host,
  plugins,
  forms,
  setup,
  madeUpCalls,
  allowedHosts = [],
}: BootPlan): GatewayPlan {
  const { settings, scratch, workspace, modelUrl, database, services, pluginConfig } = resources;
  const mocks = Object.entries(services.addresses).map(([name, { gatewayUrl }]) => ({
    url: new URL(gatewayUrl),
    hosts: settings.services[name]?.hosts ?? [],
  }));
  return {
    host,
    plugins,
    forms,
    scratch,
    workspace,
    modelUrl,
    env: settings.env,
    databaseUrl: database.url,
    hostConfig: settings.hostConfig,
    madeUpCalls,
    claims: mocks.map(({ url, hosts }) => ({ hosts, port: Number(url.port) })),
    ownHosts: [new URL(modelUrl).host, database.address],
    allowedHosts: [...mocks.map(({ url }) => url.host), ...settings.allowHosts, ...allowedHosts],
    setup: {
      agents: settings.agents,
      pluginConfig,
      surface: gatewaySurface(host.release, forms[0]),
      ...setup,
    },
  };
}
