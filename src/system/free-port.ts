import { createSocket, type Socket } from "node:dgram";
import { once } from "node:events";
import { createServer } from "node:net";
import { KitError } from "./errors.ts";

/** Below the ports that Linux and macOS give to a new connection, or to a server that asks for any port. */
const FIRST_PORT = 20_000;
const PORT_COUNT = 10_000;

/** Holding the UDP port of the same number keeps other runs off a port, and ends with this process. */
const claims: Socket[] = [];
const CLAIMS_KEPT = 200;

/** A loopback port for a process that has yet to start, and may take many seconds to listen. */
export async function freePort(): Promise<number> {
  const start = Math.floor(Math.random() * PORT_COUNT);
  for (let step = 0; step < PORT_COUNT; step++) {
    const port = FIRST_PORT + ((start + step) % PORT_COUNT);
    if (await claim(port)) return port;
  }
  throw new KitError(`No port from ${FIRST_PORT} to ${FIRST_PORT + PORT_COUNT - 1} is free on 127.0.0.1.`);
}

async function claim(port: number): Promise<boolean> {
  const socket = createSocket("udp4").unref();
  try {
    await once(socket.bind(port, "127.0.0.1"), "listening");
    const server = createServer();
    await once(server.listen(port, "127.0.0.1"), "listening");
    await once(server.close(), "close");
  } catch (error) {
    socket.close();
    if ((error as NodeJS.ErrnoException).code === "EADDRINUSE") return false;
    throw error;
  }
  if (claims.push(socket) > CLAIMS_KEPT) claims.shift()?.close();
  return true;
}
