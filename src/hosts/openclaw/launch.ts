import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { type StartedProcess, startProcess } from "../../system/processes.ts";
import { PRELOAD_VARIABLE, type PreloadOptions, SKIP_CHANNELS } from "../../tap/node/events.ts";
import type { SessionPlan } from "../session.ts";
import { linkCompileCache } from "./compile-cache.ts";
import { needsOfHost, PRELOAD_FLAG, scratchEnvironment } from "./environment.ts";
import type { InstalledRelease } from "./install/release.ts";
import { PLUGIN_DIAGNOSTICS } from "./log.ts";

interface Place {
  configFile: string;
  /** Where the gateway and the proxies of its MCP servers listen. */
  ownHosts: string[];
  /** What its plugins must be able to read. */
  reads: string[];
  /** Present for another command of the host's than the gateway. */
  command?: { args: string[]; eventsFile: string };
}

/** Booting and each turn make much short-lived garbage, which a larger young generation collects less often. */
const YOUNG_HEAP = "--min-semi-space-size=64";

/** The files through which the kit and a gateway's tap talk. */
export function tapFilesIn(folder: string): Record<"events" | "turnOrders" | "handlerOrders" | "wrappers", string> {
  return {
    events: join(folder, "tap.jsonl"),
    wrappers: join(folder, "wrappers.json"),
    turnOrders: join(folder, "orders.json"),
    handlerOrders: join(folder, "handler-orders.json"),
  };
}

/** Starts a gateway's process with the tap in it. Its config has been written. */
export function launchGateway(release: InstalledRelease, plan: SessionPlan, place: Place): StartedProcess {
  const { workspace, settings, confinement } = plan.run;
  const preload = tapOptions(plan, place);
  const env: Record<string, string> = {
    // A snapshot is the same on every machine.
    ...(plan.madeUpCalls && { TZ: "UTC" }),
    ...settings.env,
    ...scratchEnvironment(release, plan.folder),
    OPENCLAW_CONFIG_PATH: place.configFile,
    NODE_OPTIONS: PRELOAD_FLAG,
    [PRELOAD_VARIABLE]: JSON.stringify(preload),
  };
  if (preload.keepsChannels) delete env[SKIP_CHANNELS];
  // Given this variable, the host starts itself anew in a child process, which has no tap.
  delete env.NODE_COMPILE_CACHE;
  mkdirSync(workspace, { recursive: true });
  linkCompileCache(release, join(plan.folder, "tmp"));
  const command = {
    name: `The ${release.facts.label} gateway`,
    file: release.node,
    args: [YOUNG_HEAP, release.script, ...(place.command?.args ?? ["gateway"])],
    cwd: workspace,
    env,
    notableOutput: PLUGIN_DIAGNOSTICS,
  };
  const { reads, writes } = needsOfHost(release);
  return startProcess(
    confinement.confine(command, {
      reads: [...reads, release.compileCache, ...place.reads],
      writes,
      hosts: [...(preload.ownHosts ?? []), ...plan.allowedHosts],
      denialsFile: preload.eventsFile,
      unreported: [release.compileCache],
      // To reach an allowed host, some programs need the launcher to answer for /etc/resolv.conf.
      reportsOwnReads: settings.allowHosts.length === 0,
    }),
  );
}

function tapOptions(plan: SessionPlan, { ownHosts, command }: Place): PreloadOptions {
  const { run, folder, plugins, allowedHosts, claims, madeUpCalls } = plan;
  const { scratch, modelUrl, settings } = run;
  const files = tapFilesIn(folder);
  return {
    eventsFile: command?.eventsFile ?? files.events,
    withTap: true,
    wrappersFile: files.wrappers,
    ...run.confinement.duties,
    mutantFolder: scratch,
    ownHosts: [new URL(modelUrl).host, ...ownHosts],
    allowedHosts,
    claims,
    // The tap then stands in for `process.env` from the start. The host's CLI gives up if that changes under it.
    keepsChannels:
      command !== undefined ||
      [settings, ...plugins.map(({ madeUp }) => madeUp)].some((each) => each?.hostConfig.channels),
    standIn: madeUpCalls?.standIn,
    apisFile: run.apisFile,
    inOrder: madeUpCalls?.inOrder,
    clockShiftMs: settings.environment.DISPATCH_PROBE_CLOCK_SHIFT_MS,
    handlers: { timeoutMs: settings.timeoutSeconds * 1000, ordersFile: files.handlerOrders },
    ordersFile: madeUpCalls && files.turnOrders,
  };
}
