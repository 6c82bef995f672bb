import { copyFileSync, mkdtempSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { KitError } from "../../../system/errors.ts";
import { readText } from "../../../system/files.ts";
import { runOrFail } from "../../../system/processes.ts";
import { step } from "../../../system/progress.ts";
import { attempt, count } from "../../../system/values.ts";
import { PRELOAD_VARIABLE, type PreloadOptions } from "../../../tap/node/events.ts";
import type { Npm } from "../../../installers/npm.ts";
import { REGISTRY_TROUBLE, runInstall } from "../../../installers/run.ts";
import { needsOfHost, PRELOAD_FLAG, scratchEnvironment, SURE_EXIT_FLAGS } from "../environment.ts";
import type { InstalledRelease } from "../install/release.ts";

/** The host's state folder with the plugin in it, or why the host would not install it. */
export type Installed = { state: string } | { refusal: string };

/** They answer the installer's questions. Each release refuses those that it does not know. */
const CONSENTS = ["--force", "--accept-capabilities"];
const CHATTER =
  /^(Installing|Extracting|Downloading|Resolved|Linked|Also not a valid hook pack|npm warn|WARNING\b|This source is outside)|^\W*$/;

/** Runs the release's own `plugins install` on a tarball, in a scratch home. */
export async function runInstaller(
  { tarball, shownAs }: { tarball: string; shownAs: string },
  host: InstalledRelease,
  scratch: string,
  npm: Npm,
): Promise<Installed> {
  const folder = mkdtempSync(join(scratch, "install-"));
  const [copy, logs] = [join(folder, "plugin.tgz"), join(folder, "npm-logs")];
  copyFileSync(tarball, copy);

  // The host's own process may import the plugin, so it is guarded. The npm that it starts is not, and runs no scripts.
  const preload: PreloadOptions = {
    eventsFile: join(folder, "tap.jsonl"),
    writable: [folder],
    allowedHosts: [],
  };
  const env = {
    npm_config_logs_dir: logs,
    ...scratchEnvironment(host, folder),
    [PRELOAD_VARIABLE]: JSON.stringify(preload),
  };
  const name = `Installing ${shownAs} with ${host.facts.label}`;
  const spec = host.traits.installsNpmPack ? `npm-pack:${copy}` : copy;
  const { code, description, output } = await step(
    name,
    async () => {
      const flags = await consentFlags(host, mkdtempSync(join(scratch, "help-")));
      const { reads, writes } = needsOfHost(host);
      const args = [PRELOAD_FLAG, ...SURE_EXIT_FLAGS, host.script, "plugins", "install", spec, ...flags];
      return runInstall(npm, { name, file: host.node, args, cwd: folder, env }, { reads, writes: [folder, ...writes] });
    },
    () => npmProgress(logs),
  );

  if (code === 0) return { state: join(folder, "home", ".openclaw") };
  if (code === null || output.lines().some((line) => REGISTRY_TROUBLE.test(line)))
    throw new KitError(`${name} ${description}, and left no plugin. Its last output:\n${output.tail()}`);
  const reasons = output.lines().filter((line) => !CHATTER.test(line));
  return { refusal: reasons.slice(-6).join(" ").replaceAll(folder, "…") };
}

/** Those of the flags that this release's help lists. `folder` is its scratch home meanwhile. */
export async function consentFlags(host: InstalledRelease, folder: string): Promise<string[]> {
  const help = await runOrFail({
    name: `The help of ${host.facts.label}`,
    file: host.node,
    args: [...SURE_EXIT_FLAGS, host.script, "plugins", "install", "--help"],
    cwd: folder,
    env: scratchEnvironment(host, folder),
  });
  return CONSENTS.filter((flag) => help.lines().some((line) => line.trim().split(/\s/)[0] === flag));
}

/** The host keeps npm's output to itself, but npm logs each request as it ends. */
function npmProgress(logs: string): string | undefined {
  const text = attempt(() =>
    readdirSync(logs)
      .map((name) => readText(join(logs, name)))
      .join("\n"),
  );
  const requests = text?.match(/^\d+ http (fetch|cache) /gm)?.length;
  return requests ? `npm has made ${count(requests, "request")}` : undefined;
}
