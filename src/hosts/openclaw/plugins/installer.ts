import { copyFileSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { KitError } from "../../../system/errors.ts";
import { runOrFail } from "../../../system/processes.ts";
import { step } from "../../../system/progress.ts";
import type { Npm } from "../../../installers/npm.ts";
import { REGISTRY_TROUBLE, runInstall } from "../../../installers/run.ts";
import { hostCommand, needsOfHost } from "../environment.ts";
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
  const copy = join(folder, "plugin.tgz");
  copyFileSync(tarball, copy);
  const name = `Installing ${shownAs} with ${host.facts.label}`;
  const spec = host.traits.installsNpmPack ? `npm-pack:${copy}` : copy;
  const { code, description, output } = await step(name, async () => {
    const flags = await consentFlags(host, mkdtempSync(join(scratch, "help-")));
    const { reads, writes } = needsOfHost(host);
    // The host's own process may import the plugin, so it is guarded. The npm that it starts is not, and runs no scripts.
    const command = hostCommand(host, folder, ["plugins", "install", spec, ...flags], {});
    return runInstall(npm, command, { reads, writes: [folder, ...writes] });
  });

  if (code === 0) return { state: join(folder, "home", ".openclaw") };
  if (code === null || output.lines().some((line) => REGISTRY_TROUBLE.test(line)))
    throw new KitError(`${name} ${description}, and left no plugin. Its last output:\n${output.tail()}`);
  const reasons = output.lines().filter((line) => !CHATTER.test(line));
  return { refusal: reasons.slice(-6).join(" ").replaceAll(folder, "…") };
}

/** Those of the flags that this release's help lists. `folder` is its scratch home meanwhile. */
export async function consentFlags(host: InstalledRelease, folder: string): Promise<string[]> {
  const help = await runOrFail(hostCommand(host, folder, ["plugins", "install", "--help"]));
  return CONSENTS.filter((flag) => help.lines().some((line) => line.trim().split(/\s/)[0] === flag));
}
