import { setTimeout as pause } from "node:timers/promises";
import type { StartedProcess } from "../../system/processes.ts";
import { waitUntil } from "../../system/waiting.ts";
import type { GatewayAddress } from "./client.ts";
import { callMethod } from "./rpc.ts";

const VERDICT = /\[reload\] config (hot reload applied|change (applied|requires)|reload (failed|skipped))/;
const BUSY = /retry after the (work|call) finishes/;
const DEADLINE_MS = 60_000;

/**
 * Writes a config that replaces plugins, and waits for the host's word on it. The host gives such a reload up for good
 * if a turn is under way, so no turn may look for the change before then, and a refused write is made again.
 * Whether the change has arrived is still for a turn to prove. Gives the host's word.
 */
export async function writeForReload(gateway: StartedProcess, write: () => void): Promise<string | undefined> {
  const seen = new Set(gateway.output.lines());
  write();
  let verdict: string | undefined;
  const isAnswered = (): boolean => {
    verdict = gateway.output.lines().find((line) => VERDICT.test(line) && !seen.has(line));
    if (verdict === undefined) return gateway.ending() !== undefined;
    if (!BUSY.test(verdict)) return true;
    seen.add(verdict);
    write();
    return false;
  };
  await waitUntil(isAnswered, { deadlineMs: DEADLINE_MS });
  return verdict;
}

/**
 * Has the host load these plugins again from their folders, which is quicker than any change of config, and tells
 * whether it did. It declines while a turn is being tidied away, and beyond 30 times a minute; both pass.
 */
export async function requestReload(gateway: GatewayAddress, ids: string[], signal: AbortSignal): Promise<boolean> {
  const params = { plugins: ids.map((pluginId) => ({ pluginId })) };
  for (;;) {
    const { error: refusal } = await callMethod(gateway, "plugins.reload", params, signal);
    if (!refusal) return true;
    if (!refusal.retryable && !BUSY.test(refusal.message)) return false;
    await pause(refusal.retryAfterMs ?? 100, undefined, { signal });
  }
}
