import { once } from "node:events";
import type { Server } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { createAdaptorServer } from "@hono/node-server";
import type { Agent } from "undici";

export interface Address {
  /** Default: a free port. */
  port?: number;
  /** Default: 127.0.0.1. */
  host?: string;
}

export interface RunningServer {
  url: string;
  stop(): Promise<void>;
}

export async function listen(
  app: { fetch(request: Request, bindings: object): Response | Promise<Response> },
  { port = 0, host = "127.0.0.1" }: Address = {},
): Promise<RunningServer> {
  const server = createAdaptorServer({
    fetch: (request, bindings) => app.fetch(request, bindings),
    overrideGlobalObjects: false,
  }) as Server;
  // A client that reuses a connection just as the server retires it sees a reset.
  server.keepAliveTimeout = 0;
  await once(server.listen(port, host), "listening");
  return {
    url: `http://${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    async stop() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}

/** Where a standalone server listens: the `PORT` and `HOST` variables. */
export function addressFromEnvironment(defaultPort = 0): Address {
  const port = process.env.PORT || String(defaultPort);
  if (!/^\d+$/.test(port) || Number(port) > 65_535) {
    throw new Error(`PORT must be a number from 0 to 65535, but is ${JSON.stringify(port)}.`);
  }
  // An empty host would mean every interface.
  return { port: Number(port), host: process.env.HOST || undefined };
}

let direct: Agent | undefined;

/** `fetch`, but a call to this machine takes no proxy, which could not deliver it and would see its token. */
export async function fetchDirectly(url: string | URL, init?: RequestInit): Promise<Response> {
  if (!isOnThisMachine(new URL(url))) return fetch(url, init);
  // Node's own fetch offers no way around the proxy that NODE_USE_ENV_PROXY or a global dispatcher sets.
  const undici = await import("undici");
  direct ??= new undici.Agent();
  return (await undici.fetch(url, { ...(init as object), dispatcher: direct })) as Response;
}

export function isOnThisMachine({ hostname }: URL): boolean {
  return /^((.+\.)?localhost\.?|127(\.\d+){3}|0\.0\.0\.0|\[::(1?|ffff:7f.*)\])$/.test(hostname);
}

/** Sends JSON and reads JSON. Any status but 2xx is an error that quotes the answer. */
export async function requestJson<Answer>(
  url: string,
  { body, ...init }: Omit<RequestInit, "body" | "headers"> & { body?: unknown; headers?: Record<string, string> } = {},
): Promise<Answer> {
  const response = await fetchDirectly(url, {
    method: body === undefined ? "GET" : "POST",
    ...init,
    // A kept connection may be closed just as it is used again, if the kit was too busy to notice that in time.
    headers: { "content-type": "application/json", connection: "close", ...init.headers },
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error(`${url} answered ${response.status}: ${(await response.text()).slice(0, 2000)}`);
  return (await response.json()) as Answer;
}

/** Whether the URL answers with a 2xx status in time. */
export async function answers(url: string, headers?: Record<string, string>, timeoutMs?: number): Promise<boolean> {
  return (await answerHeaders(url, headers, timeoutMs)) !== undefined;
}

/** The headers of the URL's answer, if that comes with a 2xx status and in time. */
export async function answerHeaders(
  url: string,
  headers: Record<string, string> = {},
  timeoutMs = 15_000,
): Promise<Headers | undefined> {
  try {
    const response = await fetchDirectly(url, {
      headers: { connection: "close", ...headers },
      signal: AbortSignal.timeout(timeoutMs),
    });
    await response.arrayBuffer();
    return response.ok ? response.headers : undefined;
  } catch {
    return undefined;
  }
}
