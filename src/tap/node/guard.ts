import dgram from "node:dgram";
import dns from "node:dns";
import { errorMonitor, type EventEmitter } from "node:events";
import { syncBuiltinESMExports } from "node:module";
import net from "node:net";
import { resolve } from "node:path";
import { isBelowAny } from "../../confinement/policy.ts";
import { allows, isLoopback } from "../../evidence/allowance.ts";
import { UDP } from "../../evidence/denial.ts";
import { readIfThere } from "../../system/files.ts";
import { realPathOf } from "../../system/paths.ts";
import { portsOfFamily } from "../../system/ports.ts";
import { attempt } from "../../system/values.ts";
import { report, reportDenial } from "./channel.ts";
import { workNow } from "./copies.ts";
import { isUnderTest } from "./descendants.ts";
import { detour, detourPort, dropTlsOnDetours, fates, madeUpLookUp } from "./detours.ts";
import type { PreloadOptions } from "./events.ts";
import { noteRefusal } from "./files.ts";
import { patch } from "./patch.ts";

/**
 * Refuses connections, datagrams and name look-ups other than the allowed ones, unless a mock or the stand-in answers for
 * their host. It knows names and calls, which the kernel does not.
 */
export function guardNetwork({
  allowedHosts,
  ownHosts = [],
  writable,
  testPorts,
  allowedPrograms,
}: PreloadOptions): void {
  // Some clients look a name up themselves and then connect to its address.
  const namesByAddress = new Map<string, Set<string>>();
  const namesOf = (host: string): string[] => [host, ...(namesByAddress.get(host) ?? [])];
  const servers = new Set<net.Server>();
  const isOwnPort = (port: number | undefined): boolean =>
    testPorts === "kernel" ||
    [...servers].some((server) => (server.address() as net.AddressInfo | null)?.port === port) ||
    Boolean(testPorts && readIfThere<unknown[]>(testPorts.file)?.includes(port)) ||
    (port !== undefined && !allowedPrograms && portsOfFamily(process.pid).includes(port));
  const mayReach = (host: string, port?: number): boolean =>
    namesOf(host).some((name) => allows([...ownHosts, ...allowedHosts], name, port)) ||
    (isLoopback(host) && isOwnPort(port));
  const detourTo = (host: string, port?: number): number | undefined =>
    detourPort(namesOf(host), port, mayReach(host, port));
  const remember = (name: unknown, answer: unknown): void => {
    for (const entry of [answer].flat()) {
      const address = typeof entry === "string" ? entry : (entry as { address?: string } | undefined)?.address;
      if (address) namesByAddress.set(address, (namesByAddress.get(address) ?? new Set<string>()).add(String(name)));
    }
  };

  patch(net.Server.prototype, "listen", (listen, server: net.Server, args) => {
    servers.add(server.once("close", () => servers.delete(server)));
    const [{ path }, work] = [destinationOf(args.map((arg) => arg ?? 0)), workNow()];
    // No call on a file tells of a socket that the kernel refuses.
    if (path)
      (server as EventEmitter).once(errorMonitor, ({ code }: NodeJS.ErrnoException) =>
        noteRefusal({ code, path }, "mkdir", undefined, work),
      );
    return listen.apply(server, args);
  });

  patch(net.Socket.prototype, "connect", (connect, socket: net.Socket, args) => {
    const { host, port, path } = destinationOf(args);
    const otherPort = path ? undefined : detourTo(host, port);
    if (otherPort !== undefined) {
      const listener = args.flat().findLast((arg) => typeof arg === "function");
      detour(socket, `${host}:${port}`, otherPort);
      return connect.call(socket, { host: "127.0.0.1", port: otherPort }, ...(listener ? [listener] : []));
    }
    if (path ? isBelowAny(writable, realPathOf(path) ?? resolve(path)) : mayReach(host, port))
      return connect.apply(socket, args);
    const error = refusal(path ?? `${host}:${port}`, "ECONNREFUSED");
    fates.set(socket, "refused");
    // Writes are then held back, as for any connection that is being made.
    Object.assign(socket, { connecting: true });
    setImmediate(() => socket.destroy(error));
    return socket;
  });

  dropTlsOnDetours((args) => {
    const { host, port, path } = destinationOf(args);
    return !path && detourTo(host, port) !== undefined ? { host, port } : undefined;
  });

  // The kernel gives no UDP socket, and tells nobody.
  if (!allowedPrograms)
    patch(dgram.Socket.prototype, "bind", (bind, socket: dgram.Socket, args) => {
      reportDenial({ act: "connect", target: UDP }, workNow());
      return bind.apply(socket, args);
    });
  for (const method of ["send", "connect"]) {
    patch(dgram.Socket.prototype, method, (original, socket: dgram.Socket, args) => {
      const [port, address] = method === "connect" ? args : addressOfDatagram(args);
      const host = typeof address === "string" && address ? address : "localhost";
      // A connected socket was checked when it connected, and Node itself refuses a missing port.
      if (isConnected(socket) || !(Number(port) > 0) || mayReach(host, Number(port)))
        return original.apply(socket, args);
      const error = refusal(`${host}:${String(port)}`, "ECONNREFUSED");
      const callback = args.at(-1);
      return void setImmediate(() => {
        if (typeof callback === "function") callback(error);
        else if (socket.listenerCount("error") > 0) socket.emit("error", error);
      });
    });
  }

  for (const owner of [dns, dns.Resolver.prototype, dns.promises, dns.promises.Resolver.prototype]) {
    for (const method of Object.getOwnPropertyNames(owner).filter((name) => /^(lookup|resolve|reverse)/.test(name))) {
      patch(owner, method, (original, self, args) => {
        const [name] = args;
        const callback = args.at(-1);
        const staysLocal = method === "lookup" && (!name || name === "localhost" || net.isIP(name as string) !== 0);
        const madeUp =
          !staysLocal && detourTo(String(name)) !== undefined ? madeUpLookUp(method, String(name), args[1]) : undefined;
        if (madeUp) {
          remember(name, madeUp.promised);
          return typeof callback === "function"
            ? void setImmediate(() => callback(null, ...madeUp.calledBack))
            : Promise.resolve(madeUp.promised);
        }
        if (!staysLocal && !mayReach(name as string)) {
          const error = refusal(String(name), "ENOTFOUND");
          return typeof callback === "function" ? void setImmediate(() => callback(error)) : Promise.reject(error);
        }
        if (typeof callback !== "function") {
          const answer = original.apply(self, args) as Promise<unknown>;
          return answer.then((addresses) => (remember(name, addresses), addresses));
        }
        return original.call(self, ...args.slice(0, -1), (error: unknown, ...answer: unknown[]) => {
          remember(name, answer[0]);
          callback(error, ...answer);
        });
      });
    }
  }
  syncBuiltinESMExports();
}

function destinationOf(args: unknown[]): { host: string; port: number; path?: string } {
  // `net.connect` hands over its arguments as one array.
  const [first, second] = Array.isArray(args[0]) ? (args[0] as unknown[]) : args;
  const byPort = { port: first, ...(typeof second === "object" ? second : { host: second }) };
  const given = (typeof first === "object" ? first : Number.isNaN(Number(first)) ? { path: first } : byPort) as Record<
    string,
    unknown
  >;
  return {
    host: typeof given.host === "string" && given.host ? given.host : "localhost",
    port: Number(given.port),
    path: typeof given.path === "string" && given.path ? given.path : undefined,
  };
}

/** `send(message, [offset, length,] port, address, callback)`, told apart as Node does it. */
function addressOfDatagram([, first, second, third, fourth]: unknown[]): unknown[] {
  return fourth || (third && typeof third !== "function") ? [third, fourth] : [first, second];
}

function isConnected(socket: dgram.Socket): boolean {
  return attempt(() => socket.remoteAddress()) !== undefined;
}

/** A stopped `fetch` says only "fetch failed", so the guard keeps its own record. */
function refusal(host: string, code: string): Error {
  const work = workNow();
  if (work?.call) report({ kind: "blocked", host, callId: work.call.callId });
  else if (isUnderTest(work)) reportDenial({ act: "connect", target: host }, work);
  const setting = host.startsWith("/") ? "allowPaths" : "allowHosts";
  return Object.assign(new Error(`dispatch-probe refused a connection to ${host}; the ${setting} setting allows it`), {
    code,
  });
}
