import type { HookRow } from "../../audit/log.ts";
import { say } from "../../system/progress.ts";
import { quoted, shorten } from "../../system/values.ts";
import type { GatewayLink } from "./client.ts";

interface Firings {
  /** A second firing may come turns after the first. */
  recent: Set<string>;
  repeatedFor: Set<string>;
}

const FIRINGS_REMEMBERED = 10_000;
const byRun = new WeakMap<GatewayLink["run"], Firings>();

/** Takes each row of `audit_hooks` once, and tells the user of the first that repeats another. */
export function noteFirings(gateway: GatewayLink, rows: HookRow[]): void {
  const firings = byRun.get(gateway.run) ?? { recent: new Set(), repeatedFor: new Set() };
  byRun.set(gateway.run, firings);
  const { recent, repeatedFor } = firings;
  const isToldAlready = repeatedFor.size > 0;
  for (const { callId, tool, hook } of rows) {
    const firing = `${hook} ${tool} ${callId}`;
    if (recent.has(firing)) repeatedFor.add(tool);
    const [oldest = ""] = recent.add(firing);
    if (recent.size > FIRINGS_REMEMBERED) recent.delete(oldest);
  }
  if (!isToldAlready) hookCaveats(gateway).forEach(say);
}

export function hookCaveats({ run, label }: GatewayLink): string[] {
  const tools = [...(byRun.get(run)?.repeatedFor ?? [])];
  if (tools.length === 0) return [];
  return [
    `${label} fired a tool hook more than once for one call to ${shorten(quoted(tools), 300)}. ` +
      "audit_log keeps one row a call, and audit_hooks has every firing.",
  ];
}
