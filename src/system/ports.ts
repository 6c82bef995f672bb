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
  const family = [leader, ...descendantsOf(leader)];
  const found = (process.platform === "linux" ? outsiderInProc : outsiderByLsof)(Number(new URL(url).port), family);
  return found && found.group !== leader && !FORWARDER.test(found.name)
    ? `${found.name} (process ${found.id})`
    : undefined;
}

/** The ports on which a process or its descendants listen. */
export function portsOfFamily(leader: number): number[] {
  const family = [leader, ...descendantsOf(leader)];
  if (process.platform !== "linux")
    return listenersByLsof("-iTCP").flatMap(({ id, ports }) => (family.includes(id) ? ports : []));
  const all = listeningSockets();
  const sockets = all.map(({ socket }) => socket);
  const held = holdersAmong(family, sockets);
  return all.filter(({ socket }) => held.has(socket)).map(({ port }) => port);
}

function outsiderInProc(port: number, family: number[]): Listener | undefined {
  const sockets = listeningSockets()
    .filter((each) => each.port === port && REACHED_BY_LOOPBACK.test(each.address))
    .map(({ socket }) => socket);
  const listens = (id: number): boolean => holdersAmong([id], sockets).size > 0;
  if (sockets.length === 0 || family.some(listens)) return undefined;

  const id = readdirSync("/proc").map(Number).filter(Number.isInteger).find(listens);
  const lineage = id === undefined ? undefined : lineageOf(id);
  return id === undefined || !lineage ? undefined : { id, ...lineage };
}

function outsiderByLsof(port: number, family: number[]): Listener | undefined {
  const listeners = listenersByLsof(`-iTCP:${port}`).filter(({ ports }) => ports.length > 0);
  return listeners.some(({ id }) => family.includes(id)) ? undefined : listeners[0];
}

/** `ports` has those that 127.0.0.1 reaches. */
function listenersByLsof(selection: string): (Listener & { ports: number[] })[] {
  const { stdout } = spawnSync("lsof", ["-nP", selection, "-sTCP:LISTEN", "-Fpgcn"], { encoding: "utf8" });
  // Each line is one field, named by its first letter, and `p` begins a process.
  return (stdout ?? "").split(/^(?=p)/m).map((fields) => {
    const field = (letter: string): string => new RegExp(`^${letter}(.*)`, "m").exec(fields)?.[1] ?? "";
    const ports = [...fields.matchAll(/^n(?:\*|127\.0\.0\.1):(\d+)/gm)].map(([, port]) => Number(port));
    return { id: Number(field("p")), name: field("c"), group: Number(field("g")), ports };
  });
}

export class PortTaken extends KitError {}
