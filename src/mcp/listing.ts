import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { JSONRPCMessageSchema } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import { messageOf } from "../system/errors.ts";
import { fetchDirectly } from "../system/http.ts";
import { packageFacts } from "../system/package.ts";
import type { StartedProcess } from "../system/processes.ts";
import { type JsonObject, jsonIn, shorten } from "../system/values.ts";
import { lastWordsOf, type ServerSetup, startServer } from "./server-process.ts";

/** A server's own answers to `tools/list`, valid or not. */
export interface Listing {
  pages: JsonObject[];
  /** For all pages together. */
  tookMs: number;
  transport: "stdio" | "streamable-http" | "sse";
}

export interface ListingFailure {
  problem: string;
  kind: "code-missing" | "noise-on-output" | "no-list" | "not-reached";
  /** It wants credentials. */
  isUnauthorised?: boolean;
}

/** As the kit, Node and Python say that a program, a module or a script is not there. */
const CODE_MISSING =
  /could not be started \(|Error( \[\w+\])?: Cannot find (module|package) '|: No module named |: can't open file '/;
/** A launcher such as `pnpm dlx` also downloads the server. */
const DOWNLOAD_DEADLINE_MS = 300_000;
const DEADLINE_MS = 45_000;
const MAX_PAGES = 500;

/** Asks the server itself, with a client that has no capabilities, like the host's. */
export async function listTools(setup: ServerSetup): Promise<Listing | ListingFailure> {
  const { entry, launcherEnv } = setup;
  if (!entry.command) return listOverHttp(entry.url ?? "", entry.headers, entry.transport === "sse");
  const server = startServer(setup, entry.env);
  const deadlineMs = Object.keys(launcherEnv).length > 0 ? DOWNLOAD_DEADLINE_MS : DEADLINE_MS;
  try {
    return { ...(await listOver(stdioTransport(server), deadlineMs)), transport: "stdio" };
  } catch (error) {
    await server.noticeEnding();
    const said = server.output.lines().length > 0 ? ` (it ${lastWordsOf(server)})` : "";
    const problem = server.ending() ? `it ${lastWordsOf(server)}` : `${messageOf(error)}${said}`;
    if (error instanceof GarbledAnswer) return { kind: "noise-on-output", problem };
    return { kind: CODE_MISSING.test(problem) ? "code-missing" : "no-list", problem };
  } finally {
    await server.stop();
  }
}

/** Both kinds are tried, so that a config which names the wrong one can be told from a server that is down. */
async function listOverHttp(
  address: string,
  headers: Record<string, string>,
  prefersSse: boolean,
): Promise<Listing | ListingFailure> {
  if (!/^https?:/.test(address) || !URL.canParse(address))
    return { kind: "not-reached", problem: "its url is no http or https URL" };
  const [url, options] = [new URL(address), { requestInit: { headers }, fetch: fetchDirectly }];
  const errors: unknown[] = [];
  for (const transport of prefersSse ? (["sse", "streamable-http"] as const) : (["streamable-http", "sse"] as const)) {
    try {
      const client =
        transport === "sse" ? new SSEClientTransport(url, options) : new StreamableHTTPClientTransport(url, options);
      return { ...(await listOver(client, DEADLINE_MS)), transport };
    } catch (error) {
      errors.push(error);
    }
  }
  const isUnauthorised = errors.some((error) => [401, 403].includes(Number((error as { code?: unknown }).code)));
  return { kind: "not-reached", problem: shorten(messageOf(errors[0]), 400), isUnauthorised };
}

async function listOver(transport: Transport, timeout: number): Promise<Omit<Listing, "transport">> {
  const client = new Client({ name: packageFacts.name, version: packageFacts.version });
  const listing = { pages: [] as JsonObject[], tookMs: 0 };
  let fail = (_error: Error): void => undefined;
  const failed = new Promise<never>((_resolve, reject) => (fail = reject));
  const timer = setTimeout(() => fail(new Error(`it did not list its tools within ${timeout / 1000} s`)), timeout);
  client.onerror = (error) => {
    if (error instanceof GarbledAnswer) fail(error);
  };
  const list = async (): Promise<void> => {
    await client.connect(transport, { timeout });
    if (!client.getServerCapabilities()?.tools && !(await hasTools(client))) return;
    for (let cursor: unknown; listing.pages.length === 0 || (typeof cursor === "string" && cursor);) {
      if (listing.pages.length === MAX_PAGES) throw new Error(`its list of tools has more than ${MAX_PAGES} pages`);
      const startedAt = performance.now();
      const page = await client.request({ method: "tools/list", params: cursor ? { cursor } : {} }, z.looseObject({}), {
        timeout,
      });
      listing.tookMs += performance.now() - startedAt;
      listing.pages.push(page);
      cursor = page.nextCursor;
    }
  };
  try {
    await Promise.race([list(), failed]);
    return listing;
  } finally {
    clearTimeout(timer);
    await client.close();
  }
}

/** A server may have tools and not announce them. */
function hasTools(client: Client): Promise<boolean> {
  return client.request({ method: "tools/list" }, z.looseObject({}), { timeout: 5000 }).then(
    () => true,
    () => false,
  );
}

class GarbledAnswer extends Error {}

/** The SDK's own transport starts a process that would outlive a kit that is killed. */
function stdioTransport(server: StartedProcess): Transport {
  const transport: Transport = {
    async start() {
      createInterface({ input: server.child.stdout }).on("line", (line) => {
        const message = JSONRPCMessageSchema.safeParse(jsonIn(line));
        const noise = noiseBefore(line);
        if (message.success) transport.onmessage?.(message.data);
        else if (noise)
          transport.onerror?.(
            new GarbledAnswer(
              `it prints ${JSON.stringify(shorten(noise.text, 80))} to standard output, on the line of an answer`,
            ),
          );
      });
      void server.ended.then(() => transport.onclose?.());
    },
    send: async (message) => void server.child.stdin?.write(`${JSON.stringify(message)}\n`),
    close: async () => void server.child.stdin?.end(),
  };
  return transport;
}

/** What a server printed with no line feed, in front of a message. A client drops the whole line. */
export function noiseBefore(line: string): { text: string; message: unknown } | undefined {
  const start = line.search(/\{\s*"(jsonrpc|result|id|error)"/);
  const message =
    start > 0 && line.slice(0, start).trim()
      ? JSONRPCMessageSchema.safeParse(jsonIn(line.slice(start))).data
      : undefined;
  return message && !("method" in message) ? { text: line.slice(0, start), message } : undefined;
}
