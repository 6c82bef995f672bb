import { mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { globSync } from "tinyglobby";
import { KitError, UsageError } from "../../../system/errors.ts";
import { writeJson } from "../../../system/files.ts";
import { runOrFail } from "../../../system/processes.ts";
import { say } from "../../../system/progress.ts";
import { type Npm, npmOf } from "../../../installers/npm.ts";
import type { InstalledRelease } from "../install/release.ts";
import { TESTED_RELEASES } from "../traits.ts";
import { entryFor, keepInstall, restoreInstall } from "./install-cache.ts";
import { type Installed, runInstaller } from "./installer.ts";
import { MANIFEST } from "./manifest.ts";
import { bundlerOf, isPluginFolder, type PluginSource, readPlugin } from "./source.ts";

/** Where in its state folder the host keeps the plugins that it installed through npm. */
export const NPM_MANIFESTS = `npm/{,projects/*/}node_modules/{,@*/}*/${MANIFEST}`;

/** The shortest time after which the host gives up on npm. */
const HOST_NPM_LIMIT_MS = 60_000;

/** A folder as it is; a package as `openclaw plugins install` leaves it, since that refuses some that npm would take. */
export async function installPlugin(
  source: PluginSource,
  host: InstalledRelease,
  scratch: string,
  cache: string,
): Promise<PluginSource> {
  const { tarball, shownAs } = source;
  if (bundlerOf(source.folder)) return bundledWith(host, source);
  if (!tarball || source.failure) return source;
  const npm = await npmOf();
  // A tarball of the user's own is seldom the same twice, and would only fill the cache.
  const entry = source.isPublished ? entryFor(tarball, host, npm.registries) : undefined;
  const restored = entry && (await restoreInstall(cache, entry, scratch));
  if (restored) {
    say(`Using the earlier install of ${shownAs}. To install it afresh, delete ${join(cache, entry)}*`);
    return installedIn(restored, source);
  }

  const install = (): Promise<Installed> => runInstaller({ tarball, shownAs }, host, scratch, npm);
  const startedAt = Date.now();
  const first = await install();
  // The host refuses a package in the same words if npm has only stalled, so a late refusal has to come twice.
  const result = "refusal" in first && Date.now() - startedAt >= HOST_NPM_LIMIT_MS ? await install() : first;
  if ("refusal" in result) {
    if (!TESTED_RELEASES.includes(host.facts.version)) await assertInstallsControl(host, scratch, npm);
    return { ...source, failure: { kind: "not-installed", detail: result.refusal } };
  }
  const installed = installedIn(result.state, source);
  if (entry) await keepInstall(cache, entry, result.state);
  return installed;
}

/** A bundled plugin is built into one release's files, and works with no other's. */
function bundledWith({ script, facts }: InstalledRelease, source: PluginSource): PluginSource {
  const folder = join(dirname(realpathSync(script)), "dist", "extensions", basename(source.folder));
  if (folder === source.folder) return source;
  const advice = `To check that copy, pass --openclaw ${bundlerOf(source.folder)}`;
  if (!isPluginFolder(folder)) throw new UsageError(`${facts.label} does not come with ${source.shownAs}. ${advice}`);
  say(`Using the ${source.id} that comes with ${facts.label}, and not ${source.shownAs}. ${advice}`);
  return readPlugin(folder);
}

function installedIn(state: string, { id, shownAs, isPublished }: PluginSource): PluginSource {
  const installed = globSync([`extensions/*/${MANIFEST}`, NPM_MANIFESTS], {
    cwd: state,
    absolute: true,
    followSymbolicLinks: false,
  })
    .map((manifest) => readPlugin(dirname(manifest)))
    .find((plugin) => plugin.id === id);
  if (installed) return { ...installed, shownAs, isPublished };
  throw new KitError(`OpenClaw says that it installed ${shownAs}, but it left no plugin "${id}".`);
}

/** A release that the kit does not know may refuse every package, and then the refusal says nothing about this one. */
async function assertInstallsControl(host: InstalledRelease, scratch: string, npm: Npm): Promise<void> {
  const folder = mkdtempSync(join(scratch, "control-"));
  const [name, tarball] = ["dispatch-probe-control", join(folder, "control.tgz")];
  writeJson(join(folder, "package/package.json"), { name, version: "1.0.0", openclaw: { extensions: ["./index.js"] } });
  writeJson(join(folder, "package", MANIFEST), { id: name, configSchema: { type: "object" } });
  writeFileSync(join(folder, "package/index.js"), "module.exports = () => {};\n");
  await runOrFail({ name: "tar", file: "tar", args: ["-czf", tarball, "package"], cwd: folder });
  const result = await runInstaller({ tarball, shownAs: "a known-good package" }, host, scratch, npm);
  if ("refusal" in result)
    throw new KitError(
      `${host.facts.label} refuses even a known-good package, so no plugin is blamed: ${result.refusal}`,
    );
}
