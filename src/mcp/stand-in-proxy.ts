import { once } from "node:events";
import { createServer, type IncomingMessage, request as send, type ServerResponse } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import { buffer } from "node:stream/consumers";
import { TLSSocket } from "node:tls";
import { allows } from "../evidence/allowance.ts";
import type { Execution, SentRequest } from "../evidence/call.ts";
import { routeOf } from "../evidence/exchange.ts";
import { FAILURE } from "../evidence/stand-in.ts";
import type { TapReport } from "../tap/node/events.ts";
import type { ServerOrder } from "../tap/node/mcp.ts";
import { Conversation } from "../tap/node/stand-in/conversation.ts";
import { certificateFor, ownAuthority } from "./certificates.ts";
import type { ServerSetup } from "./setup.ts";

/** What a tap saw of one call inside its server. */
export type Inside = Pick<Execution, "crashes" | "caught" | "printed" | "otherAnswers"> & { requests: SentRequest[] };

const MAX_BODY = 64_000;
const TRUST_VARIABLES = ["SSL_CERT_FILE", "CURL_CA_BUNDLE"];
/** Nothing shows what such a server reads of an answer. */
const BLIND = { reading: () => ({ before: "", after: "" }), awaitedFields: () => [] };

/** The stand-in and the mocks as an HTTP proxy, for a server in a language that has no tap. It passes nothing on. */
export class StandInProxy {
  readonly #tapping: ServerSetup["tapping"];
  readonly #report: (event: TapReport) => void;
  readonly #server = createServer(
    (request, response) => void this.#answer(request, response).catch(() => response.destroy()),
  );
  readonly #conversations = new Map<string, Conversation>();
  #trusted: string | undefined;
  #call: (ServerOrder["call"] & { key: string; requests: SentRequest[] }) | undefined;

  /** A server that may reach a real host, or has a proxy of its own, keeps its way there and the authorities that it trusts. */
  static async open(
    { tapping, allowedHosts, entry }: ServerSetup,
    report: (event: TapReport) => void,
  ): Promise<StandInProxy | undefined> {
    const hasOwnWay = allowedHosts.length > 0 || Object.keys(entry.env).some((name) => /^https?_proxy$/i.test(name));
    if (hasOwnWay || !(tapping.standIn || tapping.claims.length > 0)) return undefined;
    const proxy = new StandInProxy(tapping, report);
    await once(proxy.#server.listen(0, "127.0.0.1"), "listening");
    proxy.#trusted = (await ownAuthority())?.certificate;
    return proxy;
  }

  private constructor(tapping: ServerSetup["tapping"], report: (event: TapReport) => void) {
    this.#tapping = tapping;
    this.#report = report;
    this.#server.on("connect", ({ url = "" }: IncomingMessage, client: Socket) => void this.#tunnel(url, client));
  }

  needs(): { variables: Record<string, string>; address: string; files: string[] } {
    const address = `127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
    const variables = Object.fromEntries([
      ...["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"].map((name) => [name, `http://${address}`]),
      ...["NO_PROXY", "no_proxy"].map((name) => [name, "localhost,127.0.0.1"]),
      ...(this.#trusted ? TRUST_VARIABLES : []).map((name) => [name, this.#trusted]),
    ]) as Record<string, string>;
    return { variables, address, files: [this.#trusted ?? []].flat() };
  }

  /** Gives what it has seen of the call that ends. */
  order({ ending, call }: ServerOrder): Inside | undefined {
    const ended = this.#call;
    const otherAnswers = ended && this.#conversations.get(ended.key)?.endAttempt(ending?.said ?? "");
    this.#call = call && { ...call, key: JSON.stringify([call.tool, call.args]), requests: [] };
    if (this.#call) this.#conversations.get(this.#call.key)?.beginAttempt(this.#call.otherAnswers);
    return ended && { crashes: [], requests: ended.requests, otherAnswers };
  }

  close(): void {
    this.#server.close().closeAllConnections();
  }

  async #tunnel(destination: string, client: Socket): Promise<void> {
    client.on("error", () => undefined);
    const secureContext = await certificateFor(destination.replace(/:\d+$/, ""));
    if (!secureContext) return this.#refuse(destination, client);
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    const secured = new TLSSocket(client, { isServer: true, secureContext });
    // It speaks no HTTPS, or trusts only authorities of its own.
    secured.once("close", () => secured.bytesWritten || this.#refuse(destination, client));
    this.#server.emit("connection", secured);
  }

  #refuse(host: string, client: Socket): void {
    this.#report({ kind: "blocked", host });
    client.destroy();
  }

  async #answer(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = "GET", headers } = incoming;
    const url = new URL(incoming.url ?? "", `https://${headers.host}`);
    const port = Number(url.port) || (url.protocol === "https:" ? 443 : 80);
    const claim = this.#tapping.claims.find(({ hosts }) => allows(hosts, url.hostname, port));
    if (!claim && !this.#tapping.standIn) return this.#refuse(`${url.hostname}:${port}`, incoming.socket);

    const [call, body] = [this.#call, await buffer(incoming)];
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${String(value)}`);
    const request: SentRequest = {
      method,
      url: url.href,
      headers: lines.join("\n"),
      body: body.toString("utf8", 0, MAX_BODY),
    };
    call?.requests.push(request);
    if (claim) {
      const onward = send({
        host: "127.0.0.1",
        port: claim.port,
        path: url.pathname + url.search,
        method,
        headers,
        agent: false,
      });
      const [answer] = (await once(onward.end(body), "response")) as [IncomingMessage];
      const [status, content] = [answer.statusCode ?? 502, await buffer(answer)];
      const contentType = answer.headers["content-type"] ?? "";
      request.answer = { status, contentType, body: content.toString("utf8", 0, MAX_BODY), isMock: true };
      return void response.writeHead(status, answer.headers).end(content);
    }
    const { key = "", args, failsOn } = call ?? {};
    const conversation = this.#conversations.get(key) ?? new Conversation(key, args, BLIND);
    this.#conversations.set(key, conversation);
    const route = routeOf(request);
    const { status, contentType, body: content } = failsOn === route ? FAILURE : conversation.answer(route).current();
    request.standInAnswer = { status, contentType, body: typeof content === "string" ? content : "" };
    if (!call) this.#report({ kind: "background-request", request });
    response.writeHead(status, { "content-type": contentType }).end(content);
  }
}
