import net from "node:net";
import tls from "node:tls";
import { isObject } from "../../system/values.ts";
import { allows } from "../../evidence/allowance.ts";
import { options } from "./channel.ts";
import { workNow } from "./copies.ts";
import { patch } from "./patch.ts";

// A connection to a host that a mock claims, or that the stand-in answers for, is made to loopback instead. That works
// below every HTTP client, so none needs to be known.

interface StandIn {
  port: number;
  expect(client: net.Socket, destination: string): void;
}

/** What became of each connection that did not go where it was meant to. */
export const fates = new WeakMap<net.Socket, "mock" | "stand-in" | "refused">();
const madeUpAddresses = new Map<string, string>();
let standIn: StandIn | undefined;

export function detourToStandIn(server: StandIn): void {
  standIn = server;
}

/** The loopback port that answers for a host with these names, if one does. */
export function detourPort(names: string[], port: number | undefined, isAllowed: boolean): number | undefined {
  const work = workNow();
  const claim = options.claims?.find(({ hosts }) => names.some((name) => allows(hosts, name, port)));
  return claim?.port ?? (work && !isAllowed ? standIn?.port : undefined);
}

/** Notes a socket that is about to take a detour. */
export function detour(client: net.Socket, destination: string, port: number): void {
  fates.set(client, port === standIn?.port ? "stand-in" : "mock");
  // A socket that is not HTTP, such as a database's, is no request, and the stand-in cannot serve it.
  const { handler } = workNow() ?? {};
  if (handler && port === standIn?.port) handler.metStandIn = true;
  if (port === standIn?.port) standIn.expect(client, destination);
}

/** No certificate could be right for every name, so on a detour a plain socket takes the place of the TLS one. */
export function dropTlsOnDetours(detouredTo: (args: unknown[]) => { host: string; port: number } | undefined): void {
  patch(tls, "connect", (connect, self, args) => {
    const { socket: given, signal } = args.find(isObject) ?? {};
    const destination = given ? undefined : detouredTo(args);
    if (!destination && !(given instanceof net.Socket && fates.has(given))) return connect.apply(self, args);

    const socket = destination ? net.connect({ ...destination, signal: signal as AbortSignal }) : (given as net.Socket);
    Object.assign(socket, {
      encrypted: true,
      authorized: true,
      alpnProtocol: false,
      getPeerCertificate: () => ({}),
      getProtocol: () => "TLSv1.3",
      getSession: () => undefined,
      isSessionReused: () => false,
    });
    const listener = args.at(-1);
    if (typeof listener === "function") socket.once("secureConnect", listener as () => void);
    const secure = (): boolean => socket.emit("secureConnect");
    if (socket.connecting) socket.once("connect", secure);
    else setImmediate(secure);
    return socket;
  });
}

/** The answer to a look-up of a name's address, for a promise and for a callback. Other look-ups get none. */
export function madeUpLookUp(
  method: string,
  name: string,
  choices: unknown,
): { promised: unknown; calledBack: unknown[] } | undefined {
  // A client that guards against request forgery accepts only a public address. The guard lets nothing connect to it.
  const address = madeUpAddresses.get(name) ?? `93.184.216.${(madeUpAddresses.size % 250) + 1}`;
  madeUpAddresses.set(name, address);
  const isForAddress =
    method === "resolve4" || (method === "resolve" && (typeof choices !== "string" || choices === "A"));
  if (isForAddress || method === "resolve6") {
    const addresses = isForAddress ? [address] : [];
    return { promised: addresses, calledBack: [addresses] };
  }
  if (method !== "lookup") return undefined;
  const entry = { address, family: 4 };
  return isObject(choices) && choices.all
    ? { promised: [entry], calledBack: [[entry]] }
    : { promised: entry, calledBack: [address, 4] };
}
