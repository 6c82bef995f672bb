import type { CallEvidence } from "./call.ts";
import { isReservedHost } from "./reserved-hosts.ts";
import { attempt } from "../system/values.ts";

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
  return (
    isReservedHost(name) ||
    stringsIn(madeUp).some((text) => text.includes(name) || (text.length >= TELLING_LENGTH && lowered.includes(text)))
  );
}

function stringsIn(data: unknown): string[] {
  if (typeof data === "string") return [data.toLowerCase()];
  return typeof data === "object" && data !== null ? Object.values(data).flatMap(stringsIn) : [];
}
