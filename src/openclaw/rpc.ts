import { on } from "node:events";
import { WebSocket } from "ws";
import { z } from "zod";
import { packageFacts } from "../system/package.ts";
import type { GatewayAddress } from "./client.ts";

const refusal = z.object({
  message: z.string(),
  retryable: z.boolean().optional(),
  retryAfterMs: z.number().optional(),
});
const frame = z.object({ event: z.string().optional(), id: z.string().optional(), error: refusal.optional() });

export type Refusal = z.output<typeof refusal>;

/** Calls a method that the host offers only over its WebSocket, and gives its refusal, if any. */
export async function callMethod(
  { url, token }: GatewayAddress,
  method: string,
  params: object,
  signal: AbortSignal,
): Promise<Refusal | undefined> {
  const socket = new WebSocket(url.replace(/^http/, "ws"));
  const send = (name: string, given: object): void =>
    socket.send(JSON.stringify({ type: "req", id: name, method: name, params: given }));
  try {
    for await (const [data] of on(socket, "message", { signal, close: ["close"] })) {
      const { event, id, error } = frame.parse(JSON.parse(String(data)));
      if (event === "connect.challenge") send("connect", greeting(token));
      else if (id === "connect" && !error) send(method, params);
      else if (id !== undefined) return error;
    }
    throw new Error(`The gateway closed the connection before it answered ${method}.`);
  } finally {
    // Ending a socket that is still connecting is an error event.
    socket.on("error", () => undefined).terminate();
  }
}

/** A backend client on loopback that has the gateway's token needs no pairing. */
function greeting(token: string): object {
  return {
    minProtocol: 4,
    maxProtocol: 4,
    client: { id: "gateway-client", mode: "backend", version: packageFacts.version, platform: process.platform },
    role: "operator",
    scopes: ["operator.admin"],
    auth: { token },
  };
}
