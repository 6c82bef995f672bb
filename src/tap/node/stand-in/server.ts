import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import { text } from "node:stream/consumers";
import { routeOf } from "../../../evidence/exchange.ts";
import { FAILURE } from "../../../evidence/stand-in.ts";
import { jsonIn } from "../../../system/values.ts";
import { report } from "../channel.ts";
import { workNow } from "../copies.ts";
import { detourToStandIn } from "../detours.ts";
import { patch } from "../patch.ts";
import { exchangeOn, reportExchange } from "../requests.ts";
import { EVENT_STREAM, type Serving, type Wishes } from "./conversation.ts";
import { describedAnswer } from "./described.ts";
import { KEY_FILE_JSON } from "./key-file.ts";
import { conversationOf } from "./memory.ts";

/** In some protocols the server speaks first, and their clients would wait for ever. */
const SILENCE_MS = 2000;
const MAX_ANSWERS = 5000;

/** For each client that is connected, how to refuse it. */
const clients = new Map<Socket, () => void>();
/** By their text, the answers that grow once they are parsed. */
const watchers = new Map<string, (parsed: unknown) => unknown>();
/** Of one length, and another in each run, so that what a tool derives from it shows as varying. */
let answers = randomInt(2 ** 20, 2 ** 20 + 2 ** 19);

/** The stand-in lives in the gateway's own process, where it can see what a tool reads of an answer. */
export async function startStandIn(): Promise<void> {
  const server = createServer((request, response) => void answer(request, response).catch(() => response.destroy()));
  for (const event of ["upgrade", "connect", "clientError"])
    server.on(event, (_cause: unknown, socket: Socket) => refuse(socket));
  server.on("connection", (socket) => socket.unref());
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  detourToStandIn({ port: (server.address() as AddressInfo).port, expect });

  // Every client ends in JSON.parse, `response.json()` included.
  patch(JSON, "parse", (parse, _self, args) => {
    const parsed = parse(...args);
    const source = Buffer.isBuffer(args[0]) && args[0].length < 100_000 ? args[0].toString() : args[0];
    const work = workNow();
    if (!work || typeof source !== "string") return parsed;
    if (source === KEY_FILE_JSON) return conversationOf(work).keyFile(parsed);
    const watch = watchers.size > 0 ? watchers.get(source.trim()) : undefined;
    return watch ? watch(parsed) : parsed;
  });
}

function expect(client: Socket, destination: string): void {
  const callId = workNow()?.call?.callId;
  const block = (): void => {
    if (!clients.delete(client)) return;
    report({ kind: "blocked", host: destination, callId });
    const message = `dispatch-probe refused a connection to ${destination}; the allowHosts setting allows it`;
    client.destroy(Object.assign(new Error(message), { code: "ECONNREFUSED" }));
  };
  clients.set(client, block);
  // Only idle time counts: while other code holds the thread, a client has no chance to speak.
  const idleAtStart = performance.nodeTiming.idleTime;
  const timer = setInterval(() => {
    if (client.bytesWritten > 0 || exchangeOn(client)) clearInterval(timer);
    else if (performance.nodeTiming.idleTime - idleAtStart > SILENCE_MS) block();
  }, SILENCE_MS / 10).unref();
  client.once("close", () => (clearInterval(timer), clients.delete(client)));
}

/** What is no plain HTTP, such as a database's protocol or a WebSocket, is refused as with no stand-in. */
function refuse(socket: Socket): void {
  const client = clientOf(socket);
  if (client) clients.get(client)?.();
  socket.destroy();
}

function clientOf({ remotePort }: Socket): Socket | undefined {
  return [...clients.keys()].find(({ localPort }) => localPort === remotePort);
}

async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const client = clientOf(request.socket);
  const exchange = client && exchangeOn(client);
  if (!exchange) return refuse(request.socket);

  const sent = await text(request);
  const isToFail = exchange.work.call?.failsOn === routeOf(exchange);
  const { current, watch }: Serving = isToFail
    ? { current: () => FAILURE }
    : conversationOf(exchange.work).answer(keyOf(request, sent), describedAnswer(exchange), wishesOf(request, sent));
  const { status, contentType, body } = current();
  // A serial number in white space, which JSON ignores, tells this text from every other answer and from a copy.
  const serial = (++answers).toString(2).replaceAll("0", " ").replaceAll("1", "\t");
  const hasJson = contentType === EVENT_STREAM || contentType.endsWith("json");
  const served = hasJson ? String(body).replace(/^(data: )?[[{]/, `$&${serial}`) : undefined;
  const json = served?.replace(/^data: |\n.*/gs, "");
  if (json && watch) {
    const [oldest = ""] = watchers.set(json, watch).keys();
    if (watchers.size > MAX_ANSWERS) watchers.delete(oldest);
  }
  exchange.standInAnswer = () => {
    const learnt = current();
    return { ...learnt, body: typeof learnt.body === "string" ? learnt.body : "" };
  };
  reportExchange(exchange);
  // One connection for each request, so that the guard decides on every one.
  response.writeHead(status, { "content-type": contentType, connection: "close" });
  // A reader of JSON lines waits for the end of one.
  response.end(served ? `${served}\n` : body);
}

function wishesOf({ url = "", headers: { accept = "" } }: IncomingMessage, body: string): Wishes {
  const size = /"(?:\w*dimension\w*)":\s*(\d{1,4})\b/i.exec(body)?.[1];
  const { jsonrpc, id } = Object(jsonIn(body)) as Record<string, string | number | undefined>;
  return {
    whole: `${url} ${body}`.replaceAll(/\d{10,}|(?<="id":)\d+/g, ""),
    echoes: jsonrpc ? { jsonrpc, id } : undefined,
    isStream: !accept.includes("ndjson") && (accept.startsWith(EVENT_STREAM) || /"stream":\s*true/.test(body)),
    isChat: url.includes("completions"),
    vectorSize: size ? Number(size) : undefined,
    isBase64: /"encoding_format":\s*"base64"/.test(body),
  };
}

/** RPC and GraphQL have one path for all, so the words of the body count too. Those with digits may change each time. */
function keyOf({ method, url = "", headers }: IncomingMessage, body: string): string {
  const words = body.slice(0, 2000).match(/(?<![\w-])[A-Za-z_.]+(?![\w-])/g) ?? [];
  return [method, headers.host, url.split("?")[0], ...words].join(" ");
}
