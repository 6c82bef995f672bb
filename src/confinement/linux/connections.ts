import { readFileSync } from "node:fs";
import { constants } from "node:os";
import { setTimeout as pause } from "node:timers/promises";
import { isLoopback } from "../../evidence/allowance.ts";
import { ABSTRACT_SOCKET, type Denial } from "../../evidence/denial.ts";
import { holdersAmong, isStillHeld, listeningSockets } from "../../system/sockets.ts";
import { descendantsOf } from "../../system/sweep.ts";
import { isBelowAny, type Policy } from "../policy.ts";
import { ownPath, pathFor, withFile } from "./files.ts";
import { call, INET, INET6, O_CLOEXEC, O_NONBLOCK, poll, UNIX } from "./libc.ts";
import { Names } from "./names.ts";
import type { Answer, Judge, Question } from "./question.ts";

const { EACCES, ECONNREFUSED, EINPROGRESS } = constants.errno;
const [F_SETFL, POLLOUT] = [4, 4];
const NAME_SERVER_PORT = 53;
/** The C library asks these as a matter of course, and does without them. */
const SYSTEM_SERVICE = /^(\/var)?\/(run\/(nscd|systemd|avahi-daemon)|lib\/sss)\//;

/** Makes each allowed connection on the asking thread's behalf, so that the address cannot change after the check. */
export function connectionJudge(policy: Policy, deny: (denial: Denial) => void): Judge {
  const names = new Names(policy.hosts, deny);
  /** Who was last found to listen on a port of the family's. */
  const lastHolders = new Map<number, Map<string, string>>();

  return (question) => {
    const address = question.bytes(1, question.int(2));
    const family = address.length > 2 ? address.readUInt16LE() : 0;
    if (family === UNIX) return connectLocal(question, address);
    if (address.length < ({ [INET]: 8, [INET6]: 24 }[family] ?? Infinity)) return -EACCES;

    const [host, port] = [hostOf(address), address.readUInt16BE(2)];
    if (port === NAME_SERVER_PORT) return names.port().then((own) => connectFor(question, loopbackAt(own), -1));
    if (names.isAllowed(host, port)) return connectFor(question, address);
    const owner = isLoopback(host) ? ownerOf(port) : "other";
    if (owner === "family") return connectFor(question, address);
    // A plugin may be waiting for a server of its own to start.
    if (owner === "nobody") return -ECONNREFUSED;
    return names.learnAllowed().then(() => {
      if (names.isAllowed(host, port)) return connectFor(question, address);
      deny({ act: "connect", target: `${host.includes(":") ? `[${host}]` : host}:${port}` });
      return -EACCES;
    });
  };

  function connectLocal(question: Question, address: Buffer): Answer | Promise<Answer> {
    const [path = ""] = address.toString("utf8", 2).split("\0");
    if (path === "") {
      deny({ act: "connect", target: ABSTRACT_SOCKET });
      return -EACCES;
    }
    return withFile(pathFor(question, path), 0, (file, place) => {
      if (isBelowAny(policy.writes, place))
        return connectFor(question, Buffer.concat([address.subarray(0, 2), Buffer.from(`${ownPath(file)}\0`)]));
      if (!SYSTEM_SERVICE.test(place)) deny({ act: "connect", target: place });
      return -EACCES;
    });
  }

  /** Two programs can listen on one port at different addresses, so the family must hold every socket on it. */
  function ownerOf(port: number): "family" | "nobody" | "other" {
    const known = lastHolders.get(port);
    if (known && isStillHeld(known)) return "family";
    const sockets = listeningSockets().flatMap((each) => (each.port === port ? each.socket : []));
    if (sockets.length === 0) return "nobody";
    const { family = process.pid } = policy;
    const holders = holdersAmong([family, ...descendantsOf(family)], sockets);
    if (holders.size < sockets.length) return "other";
    lastHolders.set(port, holders);
    return "family";
  }
}

/** The thread's own socket, which keeps its options and whoever waits on it. Docker forbids borrowing it. */
function borrowSocket(question: Question): number {
  const leader = /^Tgid:\s*(\d+)/m.exec(readFileSync(`/proc/${question.thread}/status`, "utf8"))?.[1];
  const owner = call("pidfd_open", Number(leader));
  const socket = call("pidfd_getfd", owner, question.int(0));
  call("close", owner);
  return socket;
}

/** Connects the thread's socket, or else a new one that takes its place. */
function connectFor(question: Question, address: Buffer, borrowed = borrowSocket(question)): Answer | Promise<Answer> {
  const theirs = question.int(0);
  const about = readFileSync(`/proc/${question.thread}/fdinfo/${theirs}`, "utf8");
  const flags = parseInt(/^flags:\s*(\d+)/m.exec(about)?.[1] ?? "0", 8);
  const isNew = borrowed < 0;
  const socket = isNew ? call("socket", address.readUInt16LE(), 1 | O_CLOEXEC, 0) : borrowed;
  // TCP_NODELAY, which most clients will have set on the socket that this one replaces.
  if (isNew) call("setsockopt", socket, 6, 1, new Int32Array([1]), 4);
  call("fcntl", socket, F_SETFL, O_NONBLOCK);
  const handOver = (result: number): Answer => {
    call("fcntl", socket, F_SETFL, flags & O_NONBLOCK);
    if (isNew && (result === 0 || result === -EINPROGRESS)) question.give(socket, flags & O_CLOEXEC, theirs);
    call("close", socket);
    return result;
  };
  const result = call("connect", socket, address, address.length);
  return result === -EINPROGRESS && !(flags & O_NONBLOCK) ? outcomeOf(socket).then(handOver) : handOver(result);
}

async function outcomeOf(socket: number): Promise<number> {
  while (!poll(socket, POLLOUT, 0)) await pause(1);
  const error = new Int32Array(1);
  // SO_ERROR
  call("getsockopt", socket, 1, 4, error, new Int32Array([4]));
  return 0 - (error[0] ?? 0);
}

function hostOf(address: Buffer): string {
  if (address.readUInt16LE() === INET) return address.subarray(4, 8).join(".");
  const hex = address.toString("hex", 8, 24);
  if (/^0{20}f{4}/.test(hex)) return address.subarray(20, 24).join(".");
  return new URL(`http://[${hex.replaceAll(/.{4}(?!$)/g, "$&:")}]`).hostname.slice(1, -1);
}

function loopbackAt(port: number): Buffer {
  return Buffer.from([INET, 0, port >> 8, port & 0xff, 127, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0]);
}
