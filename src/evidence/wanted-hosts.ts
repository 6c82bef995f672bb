import type { CallEvidence } from "./call.ts";
import { isReservedHost } from "./reserved-hosts.ts";
import { attempt, leavesOf } from "../system/values.ts";

/** A shorter value is part of many a real host's name. */
const TELLING_LENGTH = 4;

/** The hosts that a call was kept from, by the guard or by the stand-in, but for those that the kit led it to. */
export function hostsWantedBy({ blockedHosts, requests, invented, args }: CallEvidence): string[] {
  const answered = requests.flatMap(
    ({ url, standInAnswer }) => (standInAnswer && attempt(() => new URL(url).host)) || [],
  );
  return [...blockedHosts, ...answered].filter((host) => !isInvented(host, invented ? args : undefined));
}

/** Whether a host, with or without its port, is a reserved one or comes from a string in the made-up data. */
export function isInvented(host: string, madeUp: unknown): boolean {
  const lowered = host.toLowerCase();
  const name = lowered.replace(/:\d+$/, "");
  const texts = leavesOf(madeUp).flatMap((value) => (typeof value === "string" ? value.toLowerCase() : []));
  return (
    isReservedHost(name) ||
    texts.some((text) => text.includes(name) || (text.length >= TELLING_LENGTH && lowered.includes(text)))
  );
}
