import { readdirSync, readlinkSync } from "node:fs";
import { readInProc } from "./sweep.ts";
import { attempt } from "./values.ts";

// What Linux's /proc tells of listening TCP sockets.

interface ListeningSocket {
  /** As a link in /proc/<id>/fd spells it. */
  socket: string;
  /** As /proc/net spells it. */
  address: string;
  port: number;
}

const LISTENING = "0A";

export function listeningSockets(): ListeningSocket[] {
  return (readInProc("net/tcp") + readInProc("net/tcp6")).split("\n").flatMap((line) => {
    const [, local = "", , state, , , , , , inode] = line.trim().split(/\s+/);
    const [address = "", hexPort = ""] = local.split(":");
    return state === LISTENING ? { socket: `socket:[${inode}]`, address, port: parseInt(hexPort, 16) } : [];
  });
}

/** For each of the sockets that one of these processes holds, its link in /proc. */
export function holdersAmong(ids: number[], sockets: string[]): Map<string, string> {
  const links = ids.flatMap((id) =>
    (attempt(() => readdirSync(`/proc/${id}/fd`)) ?? []).map((descriptor) => `/proc/${id}/fd/${descriptor}`),
  );
  return new Map(links.map((link) => [targetOf(link), link] as const).filter(([socket]) => sockets.includes(socket)));
}

export function isStillHeld(holders: Map<string, string>): boolean {
  return [...holders].every(([socket, link]) => targetOf(link) === socket);
}

function targetOf(link: string): string {
  return attempt(() => readlinkSync(link)) ?? "";
}
