import { createHash } from "node:crypto";
import { existsSync, mkdtempSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { cached, findCached } from "../../../system/cache.ts";
import { digestOf } from "../../../system/digest.ts";
import { messageOf } from "../../../system/errors.ts";
import { runOrFail } from "../../../system/processes.ts";
import { say, step } from "../../../system/progress.ts";
import type { InstalledRelease } from "../install/release.ts";

// An installed package is always used from a copy in the scratch folder. In the cache it could be written to, and
// would find the dependencies that it lacks in the folders around.

const PARTS = ["extensions", "npm"];

/** The name of the cache entry for exactly these bytes, as this installation of the host installs them from these registries. */
export function entryFor(
  tarball: string,
  { facts, script, node }: InstalledRelease,
  { registry, ...scopes }: Record<string, string>,
): string {
  const bytes = createHash("sha256").update(readFileSync(tarball)).digest("hex");
  const origin = [bytes, facts.version, script, node, registry, process.platform, process.arch];
  return `plugin-${digestOf([...origin, ...Object.entries(scopes)]).slice(0, 16)}`;
}

/** A copy of the state folder of an earlier install, if one was kept. */
export async function restoreInstall(cache: string, entry: string, scratch: string): Promise<string | undefined> {
  const kept = findCached(cache, entry);
  if (!kept) return undefined;
  const state = mkdtempSync(join(scratch, "install-"));
  await step("Copying an earlier install from the cache", () => copyParts(kept, state));
  return state;
}

/** A run works without this, as where the cache is read-only. */
export async function keepInstall(cache: string, entry: string, state: string): Promise<void> {
  await cached(cache, entry, (folder) =>
    step("Keeping the install in the cache", () => copyParts(state, folder)),
  ).catch((error: unknown) => say(`The install is not kept for the next run: ${messageOf(error)}`));
}

/** On the tens of thousands of files of a large package, Node's own copy takes five times as long. */
async function copyParts(from: string, to: string): Promise<void> {
  const parts = PARTS.map((name) => join(from, name)).filter((part) => existsSync(part));
  await runOrFail({ name: "Copying the install", file: "cp", args: ["-RP", "--", ...parts, to] });
}
