import { mkdirSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { modulesAround } from "../../confinement/readable.ts";
import { builtFile } from "../../system/package.ts";
import type { Command } from "../../system/processes.ts";
import type { InstalledRelease } from "./install/release.ts";
import { pathWith } from "./install/node.ts";
import { LOCK_FOLDER, ownLocks } from "./locks.ts";
import { PRELOAD_VARIABLE, type PreloadOptions, SKIP_CHANNELS } from "../../tap/node/events.ts";

/** Has Node load the tap and the network guard before any of the host. */
export const PRELOAD_FLAG = `--import=${pathToFileURL(builtFile("tap/node/preload.js")).href}`;

/** For a run that must end by itself. Node 24 can hang as it exits while another thread compiles (nodejs/node#54918). */
const SURE_EXIT_FLAGS = ["--no-concurrent-recompilation", "--no-concurrent-sparkplug"];

/** All that an `openclaw` process gets: a scratch home in `folder`, and nothing of the user's but `PATH`. */
export function scratchEnvironment(host: InstalledRelease, folder: string): Record<string, string> {
  const [home, temporary] = [join(folder, "home"), join(folder, "tmp")];
  for (const path of [home, temporary]) mkdirSync(path, { recursive: true, mode: 0o700 });
  ownLocks(home);
  return {
    PATH: pathWith(host.node),
    HOME: home,
    TMPDIR: temporary,
    LANG: "C.UTF-8",
    CI: "1",
    NO_COLOR: "1",
    OPENCLAW_STATE_DIR: join(home, ".openclaw"),
    OPENCLAW_CONFIG_PATH: configFileIn(folder),
    OPENCLAW_DISABLE_BONJOUR: "1",
    OPENCLAW_EXEC_SHELL_SNAPSHOT: "0",
    OPENCLAW_NO_AUTO_UPDATE: "1",
    OPENCLAW_NO_RESPAWN: "1",
    OPENCLAW_OFFLINE: "1",
    [SKIP_CHANNELS]: "1",
    OPENCLAW_TRAJECTORY: "0",
    // A provider's key makes the host install that provider's plugin as it boots, and npm would try for two minutes.
    npm_config_fetch_retries: "0",
  };
}

/** A command of the host's that is not the gateway under test. With a `guard`, what it imports stays within `folder`. */
export function hostCommand(
  host: InstalledRelease,
  folder: string,
  args: string[],
  guard?: Partial<PreloadOptions>,
): Command {
  const preload = { eventsFile: join(folder, "tap.jsonl"), writable: [folder], allowedHosts: [], ...guard };
  // What it starts is guarded only if it is itself taken for a descendant.
  const inherited = guard?.isDescendant && { NODE_OPTIONS: PRELOAD_FLAG };
  return {
    name: `openclaw ${args.slice(0, 2).join(" ")}`,
    file: host.node,
    args: [...(guard && !inherited ? [PRELOAD_FLAG] : []), ...SURE_EXIT_FLAGS, host.script, ...args],
    cwd: folder,
    env: { ...scratchEnvironment(host, folder), ...inherited, [PRELOAD_VARIABLE]: guard && JSON.stringify(preload) },
  };
}

/** What any `openclaw` process needs beyond its scratch folder. */
export function needsOfHost({ script }: InstalledRelease): { reads: string[]; writes: string[] } {
  mkdirSync(LOCK_FOLDER, { recursive: true, mode: 0o700 });
  return { reads: [dirname(script), ...modulesAround(realpathSync(script))], writes: [LOCK_FOLDER] };
}

export function configFileIn(folder: string): string {
  return join(folder, "home", ".openclaw", "openclaw.json");
}
