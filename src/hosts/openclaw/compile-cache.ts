import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { StartedProcess } from "../../system/processes.ts";
import { waitUntil } from "../../system/waiting.ts";
import type { InstalledRelease } from "./install/release.ts";

// The host has Node keep its compiled code in the temp folder, which for a scratch gateway is always empty. Node checks
// each entry against its source and writes it by a rename, so runs can share one folder, and damage only costs time.

const FILLED = "filled";
const EXIT_DEADLINE_MS = 15_000;

export function linkCompileCache({ compileCache }: InstalledRelease, temporary: string): void {
  bestEffort(() => {
    mkdirSync(compileCache, { recursive: true });
    symlinkSync(compileCache, join(temporary, "node-compile-cache"));
  });
}

/** Node writes its entries at an orderly exit. Only the first gateway gets one, so staged plugins do not pile up there. */
export async function fillCompileCache({ compileCache }: InstalledRelease, gateway: StartedProcess): Promise<void> {
  const { pid } = gateway;
  const isFirst = (): boolean => bestEffort(() => writeFileSync(join(compileCache, FILLED), "", { flag: "wx" }));
  if (pid !== undefined && !gateway.ending() && isFirst() && bestEffort(() => process.kill(pid, "SIGTERM")))
    await waitUntil(() => gateway.ending() !== undefined, { deadlineMs: EXIT_DEADLINE_MS });
}

/** A run works without this cache, as where the cache folder is read-only. */
function bestEffort(work: () => unknown): boolean {
  try {
    work();
    return true;
  } catch {
    return false;
  }
}
