import { isDeepStrictEqual } from "node:util";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { JSONRPCMessageSchema, type McpError } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import type { Denial } from "../evidence/denial.ts";
import { objectsIn } from "../model/agent-api.ts";
import { messageOf } from "../system/errors.ts";
import { fetchDirectly } from "../system/http.ts";
import { eachLine } from "../system/lines.ts";
import { packageFacts } from "../system/package.ts";
import type { StartedProcess } from "../system/processes.ts";
import { isObject, type JsonObject, jsonIn, shorten } from "../system/values.ts";
import type { TappedCopy } from "../tap/node/reader.ts";
import { lastWordsOf, startServer } from "./server-process.ts";
import type { ServerSetup } from "./setup.ts";
import { ServerTap } from "./tap.ts";

/** A server's own answers to `tools/list`, valid or not. */
export interface Listing {
  pages: JsonObject[];
  /** Those on the pages that have a name. */
  tools: ServerTool[];
  /** For all pages together. */
  tookMs: number;
  transport: "stdio" | "streamable-http" | "sse";
  /** How it has answered a call to `UNLISTED_TOOL`. A server at an address is not asked. */
  toUnlisted?: JsonObject;
}

export type ServerTool = JsonObject & { name: string };

/** One start of a server with no host. */
export interface Trial {
  listed: Listing | ListingFailure;
  denials: Denial[];
  lookUps: TappedCopy;
  metStandIn: boolean;
}

export const UNLISTED_TOOL = "dispatch_probe_unlisted";

export interface ListingFailure {
  problem: string;
  kind: "code-missing" | "noise-on-output" | "bad-framing" | "no-list" | "not-reached";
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
const BRIEF_WAIT_MS = 2000;

/** Asks the server itself, with a client that has no capabilities, like the host's. */
export async function tryListing(setup: ServerSetup): Promise<Trial> {
  const { command, url = "", headers, transport } = setup.entry;
  const tap = await ServerTap.open(setup);
  try {
    const listed = await (command ? listOverStdio(setup, tap) : listOverHttp(url, headers, transport === "sse"));
    return {
      listed,
      denials: tap.newDenials(true),
      lookUps: tap.lookUps(),
      metStandIn: tap.backgroundRequests().length > 0,
    };
  } finally {
    tap.close();
  }
}

async function listOverStdio(setup: ServerSetup, tap: ServerTap): Promise<Listing | ListingFailure> {
  const server = startServer(setup, setup.entry.env, tap);
  const deadlineMs = Object.keys(setup.launcherEnv).length > 0 ? DOWNLOAD_DEADLINE_MS : DEADLINE_MS;
  try {
    return { ...(await listOver(stdioTransport(server), deadlineMs, callUnlisted)), transport: "stdio" };
  } catch (error) {
    const hasEnded = server.ending() !== undefined;
    // Its standard error is whole only once it has ended.
    await server.stop();
    const said = lastWordsOf(server, hasEnded ? undefined : messageOf(error));
    if (error instanceof GarbledAnswer) return { kind: error.kind, problem: said };
    return { kind: CODE_MISSING.test(said) ? "code-missing" : "no-list", problem: said };
  } finally {
    await server.stop();
  }
}

async function callUnlisted(client: Client): Promise<JsonObject | undefined> {
  const call = { method: "tools/call", params: { name: UNLISTED_TOOL, arguments: {} } };
  return client.request(call, z.looseObject({}), { timeout: BRIEF_WAIT_MS }).then(
    (result) => ({ result }),
    ({ code, message }: McpError) => ({ error: { code, message: message.replace(/^MCP error \S+ /, "") } }),
  );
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

async function listOver(
  transport: Transport,
  timeout: number,
  then?: typeof callUnlisted,
): Promise<Omit<Listing, "transport">> {
  const client = new Client({ name: packageFacts.name, version: packageFacts.version });
  const listing = { pages: [] as JsonObject[], tookMs: 0 };
  let fail = (_error: Error): void => undefined;
  const failed = new Promise<never>((_resolve, reject) => (fail = reject));
  const timer = setTimeout(() => fail(new Error(`it did not list its tools within ${timeout / 1000} s`)), timeout);
  client.onerror = (error) => {
    if (error instanceof GarbledAnswer) fail(error);
  };
  const list = async (): Promise<void> => {
    await client.connect(transport, { timeout }).catch(failAt("initialize"));
    // A server may have tools and not announce them.
    const ask = (): Promise<unknown> => client.request({ method: "tools/list" }, z.looseObject({}), { timeout: 5000 });
    if (!client.getServerCapabilities()?.tools && !(await ask().catch(() => undefined))) return;
    for (let cursor: unknown; listing.pages.length === 0 || typeof cursor === "string";) {
      if (listing.pages.length === MAX_PAGES) throw new Error(`its list of tools has more than ${MAX_PAGES} pages`);
      const startedAt = performance.now();
      const params = typeof cursor === "string" ? { cursor } : {};
      const page = await client
        .request({ method: "tools/list", params }, z.looseObject({}), { timeout })
        .catch(failAt("tools/list"));
      listing.tookMs += performance.now() - startedAt;
      // Its cursor leads in a circle, and each host shows for itself what it makes of that.
      if (listing.pages.some((earlier) => isDeepStrictEqual(earlier, page))) return;
      listing.pages.push(page);
      cursor = page.nextCursor;
    }
  };
  try {
    await Promise.race([list(), failed]);
    const listed = listing.pages.flatMap((page) => objectsIn(page.tools));
    const tools = listed.filter((tool): tool is ServerTool => typeof tool.name === "string");
    return { ...listing, tools, toUnlisted: await then?.(client) };
  } finally {
    clearTimeout(timer);
    await client.close();
  }
}

/** The error keeps its code, which over HTTP is the status. */
function failAt(method: string): (error: Error & Partial<z.core.$ZodError>) => never {
  return (error) => {
    const [issue] = error.issues ?? [];
    const what = issue ? `its answer is not valid (${issue.path.join(".")}: ${issue.message})` : messageOf(error);
    throw Object.assign(new Error(`${method} failed: ${shorten(what, 400)}`), { code: (error as McpError).code });
  };
}

class GarbledAnswer extends Error {
  readonly kind: "noise-on-output" | "bad-framing";

  constructor(kind: GarbledAnswer["kind"], message: string) {
    super(message);
    this.kind = kind;
  }
}

/** The SDK's own transport starts a process that would outlive a kit that is killed. */
function stdioTransport({ child, ended }: StartedProcess): Transport {
  let [awaited, tail]: [unknown, string] = [undefined, ""];
  const isAnswer = (json: unknown): boolean =>
    isObject(json) && json.id === awaited && ("result" in json || "error" in json);
  const garbled = (kind: GarbledAnswer["kind"], how: string): void => transport.onerror?.(new GarbledAnswer(kind, how));
  const unfinished = setTimeout(() => {
    const header = /^Content-Length:/im.test(tail) ? "puts Content-Length before its answers, and " : "";
    if (isAnswer(jsonIn(tail.slice(tail.lastIndexOf("\n") + 1))))
      garbled("bad-framing", `it ${header}ends no answer with a line feed`);
  }, BRIEF_WAIT_MS).unref();
  const read = (line: string): void => {
    const [message, noise] = [JSONRPCMessageSchema.safeParse(jsonIn(line)), noiseBefore(line)];
    if (message.success) transport.onmessage?.(message.data);
    else if (noise)
      garbled(
        "noise-on-output",
        `it prints ${JSON.stringify(shorten(noise.text, 80))} to standard output, on the line of an answer`,
      );
    else if (isAnswer(jsonIn(line))) garbled("bad-framing", `its answer is no JSON-RPC 2.0: ${shorten(line, 200)}`);
  };
  const transport: Transport = {
    async start() {
      void Promise.all([eachLine(child.stdout, read), ended]).then(() => transport.onclose?.());
      child.stdout.on("data", (chunk: string) => ((tail = (tail + chunk).slice(-100_000)), unfinished.refresh()));
    },
    async send(message) {
      if ("method" in message && "id" in message) awaited = message.id;
      child.stdin?.write(`${JSON.stringify(message)}\n`);
    },
    // The end of its input would end the server, and that would pass for the cause.
    close: async () => clearTimeout(unfinished),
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
