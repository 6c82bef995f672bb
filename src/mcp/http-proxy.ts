import { once } from "node:events";
import http, { type IncomingMessage, type ServerResponse } from "node:http";
import https from "node:https";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { messageOf } from "../system/errors.ts";
import { isOnThisMachine } from "../system/http.ts";
import { eachLine } from "../system/lines.ts";
import { isObject, jsonIn } from "../system/values.ts";
import type { Passage, Peer, Proxy, Witness } from "./witness.ts";
import type { ServerSetup } from "./setup.ts";

const MAX_REDIRECTS = 5;

/** Passes each request on with its path, so it serves streamable HTTP and the older SSE alike. */
export async function proxyHttp({ entry }: ServerSetup, witness: Witness): Promise<Proxy> {
  const target = new URL(entry.url ?? "");
  const peer: Peer = {};
  /** Over SSE, answers come on the stream that the host opened last. */
  let events: ServerResponse | undefined;

  const relay = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    const body = await text(request);
    const message = jsonIn(body);
    let carriesAllAnswers = false;
    const fail = (detail: string): void => {
      proxy.trouble = detail;
      witness.lost((other) => other === passage || carriesAllAnswers, detail);
    };
    let [url, redirects] = [new URL(target.origin + request.url), 0];
    const passage: Passage = {
      peer,
      forward() {
        const headers = { ...request.headers, host: target.host, "accept-encoding": "identity" };
        // The global agent may have a proxy.
        const options = { method: request.method, headers, ...(isOnThisMachine(url) && { agent: false }) };
        const onward = (url.protocol === "https:" ? https : http).request(url, options);
        const broke = (error: unknown): void => {
          if (!response.destroyed) fail(`its connection broke (${messageOf(error)})`);
          if (!response.writableEnded) response.destroy();
        };
        response.once("close", () => onward.destroy());
        onward.on("error", broke).on("response", (answer) => void passBack(answer).catch(broke));
        onward.end(body);
        return true;
      },
      answer(own) {
        if (!response.headersSent)
          response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(own));
        else (response.writableEnded ? events : response)?.write(`event: message\ndata: ${JSON.stringify(own)}\n\n`);
      },
    };
    const passBack = async (answer: IncomingMessage): Promise<void> => {
      const {
        statusCode = 502,
        headers: { "content-length": _length, ...headers },
      } = answer;
      const next = [307, 308].includes(statusCode) ? new URL(headers.location ?? "", url) : undefined;
      // The host's second request would wait behind its first, which the witness still holds open.
      if (next?.origin === target.origin && redirects++ < MAX_REDIRECTS) {
        url = next;
        return void (answer.resume(), passage.forward());
      }
      if (headers.location) headers.location = headers.location.replace(target.origin, origin);
      if (!headers["content-type"]?.includes("text/event-stream")) {
        const whole = await text(answer);
        const isRefused = statusCode >= 400 && isObject(message);
        const error = { code: statusCode, message: `HTTP ${statusCode}: ${whole.slice(0, 300)}` };
        const said = isRefused ? { jsonrpc: "2.0", id: message.id, error } : jsonIn(whole);
        const replacement = await witness.response(said, peer);
        if (isRefused) proxy.trouble = `it answered with the status ${statusCode}`;
        if (response.headersSent) return;
        if (replacement) passage.answer(replacement);
        else response.writeHead(statusCode, headers).end(whole);
        return;
      }
      response.writeHead(statusCode, headers).flushHeaders();
      if (request.method === "GET") events = response;
      let event: string[] = [];
      await eachLine(answer, async (line) => {
        if (event.push(line) && line !== "") return;
        const isData = (each: string): boolean => each.startsWith("data:");
        const data = event.filter(isData).map((each) => each.slice("data:".length));
        const replacement = await witness.response(jsonIn(data.join("\n")), peer);
        const lines = replacement
          ? [`data: ${JSON.stringify(replacement)}`, ...event.filter((each) => !isData(each))]
          : event;
        const passed = `${lines.join("\n")}\n`;
        const isEndpoint = /^event: ?endpoint$/m.test(passed);
        carriesAllAnswers ||= isEndpoint;
        response.write(isEndpoint ? passed.replace(target.origin, origin) : passed);
        event = [];
      });
      if (answer.errored) throw answer.errored;
      response.end();
    };
    witness.request(message, passage);
  };

  const listener = http.createServer(
    (request, response) => void relay(request, response).catch(() => response.destroy()),
  );
  listener.keepAliveTimeout = 0;
  await once(listener.listen(0, "127.0.0.1"), "listening");
  const address = `127.0.0.1:${(listener.address() as AddressInfo).port}`;
  const origin = `http://${address}`;
  const proxy: Proxy = {
    withheldVariables: [],
    address,
    entry: { url: origin + target.pathname + target.search, headers: entry.headers, transport: entry.transport },
    async stop() {
      listener.close().closeAllConnections();
    },
  };
  return proxy;
}
