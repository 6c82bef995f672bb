import { subscribe } from "node:diagnostics_channel";
import http, { type ClientRequest } from "node:http";
import https from "node:https";
import { syncBuiltinESMExports } from "node:module";
import type { Socket } from "node:net";
import type { SentRequest } from "../../evidence/call.ts";
import { isSecretSetting } from "../../evidence/secret-names.ts";
import { allows } from "../../evidence/allowance.ts";
import { options, report } from "./channel.ts";
import { workNow } from "./copies.ts";
import { fates } from "./detours.ts";
import type { Work } from "./events.ts";
import { patch } from "./patch.ts";

/** A request of a plugin's, from when a client makes it. */
export interface Exchange {
  work: Work;
  method: string;
  url: string;
  /** The start of what was written for it. */
  written: Buffer;
  standInAnswer?: () => SentRequest["standInAnswer"];
}

const MAX_REQUESTS = 50;
const MAX_WRITTEN_BYTES = 32_000;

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
  const { work, method, url, written, standInAnswer } = exchange;
  const index = work.call ? (exchangesByRun.get(work.call.run)?.indexOf(exchange) ?? -1) : -1;
  if (index === -1 && (!standInAnswer || ++backgroundRequests > MAX_REQUESTS)) return;
  const [head = "", ...rest] = written.toString().split("\r\n\r\n");
  const lines = head.split("\r\n").slice(1);
  const body = rest.join("\r\n\r\n");
  const request = {
    method,
    url: url.slice(0, 4000),
    headers: lines.filter((line) => !isSecretSetting(line.split(":")[0] ?? "")).join("\n"),
    body: /^transfer-encoding: chunked/im.test(head)
      ? body.replaceAll(/(^|\r\n)[\da-f]+(\r\n|$)/g, "").trimEnd()
      : body,
    standInAnswer: standInAnswer?.(),
  };
  if (work.call && index >= 0) report({ kind: "request", run: work.call.run, index, request });
  else report({ kind: "background-request", request });
}

function begin(method: string, url: string): Exchange | undefined {
  const work = workNow();
  if (!work || !URL.canParse(url)) return undefined;
  const { hostname, port } = new URL(url);
  return allows(options.ownHosts ?? [], hostname, Number(port))
    ? undefined
    : { work, method, url, written: Buffer.alloc(0) };
}

function send(exchange: Exchange | undefined, socket: Socket): void {
  if (exchange && !exchangesBySocket.has(socket)) recordWrites(socket);
  if (exchange || exchangesBySocket.has(socket)) exchangesBySocket.set(socket, exchange);
  if (!exchange || fates.get(socket) === "refused") return;

  const { call, handler } = exchange.work;
  if (handler) {
    handler.requests += 1;
    handler.metStandIn ||= fates.get(socket) === "stand-in";
  }
  const exchanges = call ? (exchangesByRun.get(call.run) ?? []) : [];
  if (call && exchanges.length < MAX_REQUESTS) exchangesByRun.set(call.run, [...exchanges, exchange]);
  reportExchange(exchange);
}

function recordWrites(socket: Socket): void {
  patch(socket, "write", (write, self, args) => {
    const exchange = exchangesBySocket.get(socket);
    const [chunk] = args as [string | Uint8Array];
    const room = MAX_WRITTEN_BYTES - (exchange?.written.length ?? Infinity);
    if (exchange && room > 0) exchange.written = Buffer.concat([exchange.written, Buffer.from(chunk.slice(0, room))]);
    return write.apply(self, args);
  });
}
