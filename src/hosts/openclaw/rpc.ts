import { on } from "node:events";
import { WebSocket } from "ws";
import { z } from "zod";
import { packageFacts } from "../../system/package.ts";
import type { GatewayAddress } from "./client.ts";

const refusal = z.object({
  message: z.string(),
  retryable: z.boolean().optional(),
  retryAfterMs: z.number().optional(),
});
const frame = z.object({
  event: z.string().optional(),
  id: z.string().optional(),
  error: refusal.optional(),
  payload: z.unknown().optional(),
});

type Refusal = z.output<typeof refusal>;
type Frame = z.output<typeof frame>;

/** An operator's connection to the gateway's WebSocket. */
export interface Connection {
  /** The answer is the frame whose id is the method's name. */
  send(method: string, params: object): void;
  frames: AsyncGenerator<Frame, void>;
  close(): void;
}

/** Calls a method that the host offers only over its WebSocket. */
export async function callMethod(
  gateway: GatewayAddress,
  method: string,
  params: object,
  signal: AbortSignal,
): Promise<Frame> {
  for await (const answer of framesAfter(gateway, method, params, signal)) if (answer.id === method) return answer;
  throw new Error(`The gateway closed the connection before it answered ${method}.`);
}

/** Sends one request on a connection of its own, which lasts as long as the frames are read. */
export async function* framesAfter(
  gateway: GatewayAddress,
  method: string,
  params: object,
  signal: AbortSignal,
): AsyncGenerator<Frame> {
  const connection = await connect(gateway, [], signal);
  if ("message" in connection) throw new Error(`The gateway refused the kit's connection: ${connection.message}`);
  try {
    connection.send(method, params);
    yield* connection.frames;
  } finally {
    connection.close();
  }
}

/** `caps` are what the client offers to do, such as "approvals". */
export async function connect(
  { url, token }: GatewayAddress,
  caps: string[],
  signal?: AbortSignal,
): Promise<Connection | Refusal> {
  const socket = new WebSocket(url.replace(/^http/, "ws"));
  const connection: Connection = {
    send: (method, params) => socket.send(JSON.stringify({ type: "req", id: method, method, params })),
    frames: (async function* () {
      for await (const [data] of on(socket, "message", { signal, close: ["close"] }))
        yield frame.parse(JSON.parse(String(data)));
    })(),
    // Ending a socket that is still connecting is an error event.
    close: () => socket.on("error", () => undefined).terminate(),
  };
  try {
    for (;;) {
      const { value } = await connection.frames.next();
      if (!value) throw new Error("The gateway closed the connection before it accepted it.");
      if (value.event === "connect.challenge") connection.send("connect", greeting(token, caps));
      if (value.error) return (connection.close(), value.error);
      if (value.id === "connect") return connection;
    }
  } catch (error) {
    connection.close();
    throw error;
  }
}

/** A backend client on loopback that has the gateway's token needs no pairing. */
function greeting(token: string, caps: string[]): object {
  return {
    minProtocol: 3,
    maxProtocol: 5,
    client: { id: "gateway-client", mode: "backend", version: packageFacts.version, platform: process.platform },
    role: "operator",
    scopes: ["operator.admin"],
    caps,
    auth: { token },
  };
}
