import { existsSync, cpSync, readdirSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { ownNewFolder } from "../../system/ownership.ts";
import type { StartedProcess } from "../../system/processes.ts";
import { attempt } from "../../system/values.ts";
import { waitUntil } from "../../system/waiting.ts";
import type { InstalledRelease } from "./install/release.ts";

// The host has Node keep its compiled code in the temp folder, which for a scratch gateway is always empty. So the
// first gateway's is kept, and later ones may read it. A run works without it, as where the cache is read-only.

const NAME = "node-compile-cache";
const EXIT_DEADLINE_MS = 15_000;

export function linkCompileCache({ compileCache }: InstalledRelease, temporary: string): void {
  const link = join(temporary, NAME);
  if (isFilled(compileCache) && !existsSync(link)) symlinkSync(compileCache, link);
}

/** Node writes its entries at an orderly exit. */
export async function fillCompileCache(
  { compileCache }: InstalledRelease,
  gateway: StartedProcess,
  temporary: string,
): Promise<void> {
  const { pid } = gateway;
  if (pid === undefined || gateway.ending() || isFilled(compileCache)) return;
  const draft = attempt(() => ownNewFolder(`${compileCache}.`));
  if (draft && attempt(() => process.kill(pid, "SIGTERM"))) {
    await waitUntil(() => gateway.ending() !== undefined, { deadlineMs: EXIT_DEADLINE_MS });
    attempt(() => {
      cpSync(join(temporary, NAME), draft.path, { recursive: true });
      renameSync(draft.path, compileCache);
    });
  }
  draft?.discard();
}

function isFilled(folder: string): boolean {
  return Boolean(attempt(() => readdirSync(folder).length));
}
