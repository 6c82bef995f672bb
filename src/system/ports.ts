import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { connect } from "node:net";
import { holdersAmong, listeningSockets } from "./sockets.ts";
import { descendantsOf, lineageOf } from "./sweep.ts";
import { KitError } from "./errors.ts";

interface Listener {
  id: number;
  name: string;
  group: number;
  port: number;
  /** A connection to 127.0.0.1 gets there. */
  isReached: boolean;
}

const CONNECT_TIMEOUT_MS = 15_000;
/** 127.0.0.1 and "any address", for IPv4 and IPv6, as /proc/net spells them. */
const REACHED_BY_LOOPBACK = /^(0+|(0+FFFF0000)?0100007F)$/;
/** These listen on behalf of a container, and are no children of the command that started it. */
const FORWARDER =
  /docker|podman|rootless|conmon|containerd|pasta|passt|slirp|gvproxy|vpnkit|orbstack|lima|^ssh$|^exe$/i;

/** Whether anything listens at the URL's address. No request is sent. */
export async function acceptsConnections(url: string): Promise<boolean> {
  const { hostname, port, protocol } = new URL(url);
  const socket = connect(Number(port || (protocol === "https:" ? 443 : 80)), hostname.replaceAll(/[[\]]/g, ""));
  try {
    await once(socket, "connect", { signal: AbortSignal.timeout(CONNECT_TIMEOUT_MS) });
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}

/**
 * Names the program that listens at a loopback URL in place of the process group that was given its port. The system
 * tells only of the user's own processes.
 */
export function strangerAt(url: string, leader: number | undefined): string | undefined {
  if (leader === undefined) return undefined;
  const isThere = ({ port, isReached }: Listener): boolean => isReached && port === Number(new URL(url).port);
  const found = listeners([leader, ...descendantsOf(leader)]).some(isThere) ? undefined : listeners().find(isThere);
  return found && found.group !== leader && !FORWARDER.test(found.name)
    ? `${found.name} (process ${found.id})`
    : undefined;
}

/** The ports on which a process or its descendants listen. */
export function portsOfFamily(leader: number): number[] {
  return listeners([leader, ...descendantsOf(leader)]).map(({ port }) => port);
}

/** Those among some processes, or among all. */
function listeners(ids?: number[]): Listener[] {
  if (process.platform !== "linux") return listenersByLsof().filter(({ id }) => ids?.includes(id) ?? true);
  const all = listeningSockets();
  const sockets = all.map(({ socket }) => socket);
  return (ids ?? readdirSync("/proc").map(Number).filter(Number.isInteger)).flatMap((id) => {
    const [held, lineage] = [holdersAmong([id], sockets), lineageOf(id)];
    return all.flatMap(({ socket, address, port }) =>
      lineage && held.has(socket) ? { id, ...lineage, port, isReached: REACHED_BY_LOOPBACK.test(address) } : [],
    );
  });
}

function listenersByLsof(): Listener[] {
  const { stdout } = spawnSync("lsof", ["-nP", "-iTCP", "-sTCP:LISTEN", "-Fpgcn"], { encoding: "utf8" });
  // Each line is one field, named by its first letter, and `p` begins a process.
  return (stdout ?? "").split(/^(?=p)/m).flatMap((fields) => {
    const field = (letter: string): string => new RegExp(`^${letter}(.*)`, "m").exec(fields)?.[1] ?? "";
    const owner = { id: Number(field("p")), name: field("c"), group: Number(field("g")), isReached: true };
    return [...fields.matchAll(/^n(?:\*|127\.0\.0\.1):(\d+)/gm)].map(([, port]) => ({ ...owner, port: Number(port) }));
  });
}

export class PortTaken extends KitError {}
