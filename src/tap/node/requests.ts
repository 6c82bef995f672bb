import { subscribe } from "node:diagnostics_channel";
import http, { type ClientRequest } from "node:http";
import https from "node:https";
import { syncBuiltinESMExports } from "node:module";
import type { Socket } from "node:net";
import type { SentRequest } from "../../evidence/call.ts";
import { allows } from "../../evidence/allowance.ts";
import { routeOf } from "../../evidence/exchange.ts";
import { MOCK_HEADER } from "../../evidence/stand-in.ts";
import { options, report } from "./channel.ts";
import { workNow } from "./copies.ts";
import { fates } from "./detours.ts";
import type { Work } from "./events.ts";
import { patch } from "./patch.ts";
import { messageIn } from "./wire.ts";

/** A request of a plugin's, from when a client makes it. */
export interface Exchange {
  work: Work;
  method: string;
  url: string;
  /** Its place among the requests of its call, which may have ended by then. */
  index?: number;
  /** The start of what was written for it, and of what came back. */
  written: Buffer;
  received: Buffer;
  standInAnswer?: () => SentRequest["standInAnswer"];
}

const MAX_REQUESTS = 50;
const MAX_BYTES = 64_000;

const exchangesByRun = new Map<number, Exchange[]>();
const exchangesBySocket = new WeakMap<Socket, Exchange | undefined>();
let backgroundRequests = 0;

/**
 * Every HTTP client in Node ends in `node:http` or in undici. A request is noted as it is made, when its maker's work
 * is the current one: a pooled connection would not tell whose it is.
 */
export function watchRequests(): void {
  const undiciExchanges = new WeakMap<object, Exchange | undefined>();
  subscribe("undici:request:create", (message) => {
    const { request } = message as { request: { method: string; origin: string | URL; path: string } };
    undiciExchanges.set(request, begin(request.method, `${String(request.origin).replace(/\/$/, "")}${request.path}`));
  });
  subscribe("undici:client:sendHeaders", (message) => {
    const { request, socket } = message as { request: object; socket: Socket };
    send(undiciExchanges.get(request), socket);
  });
  for (const owner of [http, https]) {
    for (const method of ["request", "get"]) {
      patch(owner, method, (make, _self, args) => {
        const request = make(...args) as ClientRequest;
        const host = String(request.getHeader("host") ?? request.host);
        const exchange = begin(request.method, `${request.protocol}//${host}${request.path}`);
        return request.prependOnceListener("socket", (socket) => send(exchange, socket));
      });
    }
  }
  syncBuiltinESMExports();
}

export function exchangeOn(socket: Socket): Exchange | undefined {
  return exchangesBySocket.get(socket);
}

export function requestsSentIn(run: number): Exchange[] {
  return exchangesByRun.get(run) ?? [];
}

/** Reports a run's requests as they stand at its end. */
export function finishRequests(run: number): void {
  exchangesByRun.get(run)?.forEach(reportExchange);
  exchangesByRun.delete(run);
}

/** Also done before the end, for a call that never has one. */
export function reportExchange(exchange: Exchange): void {
  const { work, index, method, url, written, received, standInAnswer } = exchange;
  if (index === undefined && (!standInAnswer || ++backgroundRequests > MAX_REQUESTS)) return;
  const { headers, body } = messageIn(written);
  const request = {
    method,
    url: url.slice(0, 4000),
    headers,
    body: body.slice(0, MAX_BYTES),
    standInAnswer: standInAnswer?.(),
    answer: standInAnswer || received.length === 0 ? undefined : answerIn(received),
  };
  if (work.call && index !== undefined) report({ kind: "request", run: work.call.run, index, request });
  else report({ kind: "background-request", request });
}

function answerIn(bytes: Buffer): SentRequest["answer"] {
  const { firstLine, headers, body } = messageIn(bytes);
  return {
    status: Number(firstLine.split(" ")[1]) || 0,
    contentType: /^content-type: *(.*)/im.exec(headers)?.[1] ?? "",
    body: body.slice(0, MAX_BYTES),
    isMock: headers.includes(MOCK_HEADER) || undefined,
  };
}

function begin(method: string, url: string): Exchange | undefined {
  const work = workNow();
  if (!work || !URL.canParse(url)) return undefined;
  const { hostname, port } = new URL(url);
  if (allows(options.ownHosts ?? [], hostname, Number(port))) return undefined;
  if (work.handler && work.handler.routes.size < MAX_REQUESTS) work.handler.routes.add(routeOf({ method, url }));
  return { work, method, url, written: Buffer.alloc(0), received: Buffer.alloc(0) };
}

function send(exchange: Exchange | undefined, socket: Socket): void {
  if (exchange && !exchangesBySocket.has(socket)) {
    record(socket, "write", "written");
    record(socket, "push", "received");
  }
  if (exchange || exchangesBySocket.has(socket)) exchangesBySocket.set(socket, exchange);
  if (!exchange || fates.get(socket) === "refused") return;

  const { call, handler } = exchange.work;
  if (handler) {
    handler.requests += 1;
    handler.metStandIn ||= fates.get(socket) === "stand-in";
  }
  if (call && exchange.index === undefined && (call.requests ??= 0) < MAX_REQUESTS) {
    exchange.index = call.requests++;
    exchangesByRun.set(call.run, [...requestsSentIn(call.run), exchange]);
  }
  reportExchange(exchange);
}

function record(socket: Socket, method: string, side: "written" | "received"): void {
  patch(socket, method, (original, self, args) => {
    const exchange = exchangesBySocket.get(socket);
    const [chunk] = args as [string | Uint8Array | null];
    const room = MAX_BYTES - (exchange?.[side].length ?? Infinity);
    if (exchange && chunk && room > 0)
      exchange[side] = Buffer.concat([exchange[side], Buffer.from(chunk.slice(0, room))]);
    return original.apply(self, args);
  });
}
