import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { connect } from "node:net";
import { descendantsOf } from "./sweep.ts";
import { attempt } from "./values.ts";
import { KitError } from "./errors.ts";

interface Listener {
  id: number;
  name: string;
  group: number;
}

const CONNECT_TIMEOUT_MS = 15_000;
const LISTENING = "0A";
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

function outsiderInProc(port: number, family: number[]): Listener | undefined {
  const sockets = socketsListeningOn(port);
  if (sockets.length === 0) return undefined;
  const listens = (id: number): boolean =>
    (attempt(() => readdirSync(`/proc/${id}/fd`)) ?? []).some((descriptor) =>
      sockets.includes(attempt(() => readlinkSync(`/proc/${id}/fd/${descriptor}`)) ?? ""),
    );
  if (family.some(listens)) return undefined;

  const id = readdirSync("/proc").map(Number).filter(Number.isInteger).find(listens);
  const [, name, group] = /\((.*)\) \S+ \d+ (\d+)/s.exec(read(`/proc/${id}/stat`)) ?? [];
  return id === undefined || name === undefined ? undefined : { id, name, group: Number(group) };
}

function outsiderByLsof(port: number, family: number[]): Listener | undefined {
  const { stdout } = spawnSync("lsof", ["-nP", `-iTCP:${port}`, "-sTCP:LISTEN", "-Fpgcn"], { encoding: "utf8" });
  // Each line is one field, named by its first letter, and `p` begins a process.
  const listeners = (stdout ?? "")
    .split(/^(?=p)/m)
    .filter((fields) => /^n(\*|127\.0\.0\.1):/m.test(fields))
    .map((fields): Listener => {
      const field = (letter: string): string => new RegExp(`^${letter}(.*)`, "m").exec(fields)?.[1] ?? "";
      return { id: Number(field("p")), name: field("c"), group: Number(field("g")) };
    });
  return listeners.some(({ id }) => family.includes(id)) ? undefined : listeners[0];
}

function socketsListeningOn(port: number): string[] {
  return `${read("/proc/net/tcp")}${read("/proc/net/tcp6")}`.split("\n").flatMap((line) => {
    const [, local = "", , state, , , , , , inode] = line.trim().split(/\s+/);
    const [address = "", hexPort = ""] = local.split(":");
    const matches = state === LISTENING && parseInt(hexPort, 16) === port && REACHED_BY_LOOPBACK.test(address);
    return matches ? `socket:[${inode}]` : [];
  });
}

function read(file: string): string {
  return attempt(() => readFileSync(file, "utf8")) ?? "";
}

export class PortTaken extends KitError {}
