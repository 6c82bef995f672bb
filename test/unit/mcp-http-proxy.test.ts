import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test, vi } from "vitest";
import { proxyHttp } from "../../src/mcp/http-proxy.ts";
import { Witness } from "../../src/mcp/witness.ts";

test("a call to an SSE server ends as soon as the stream of its answers breaks", async () => {
  let stream;
  const server = createServer((request, response) => {
    if (request.method === "POST") return void response.writeHead(202).end();
    stream = response.writeHead(200, { "content-type": "text/event-stream" });
    stream.write("event: endpoint\ndata: /messages\n\n");
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const witness = new Witness({ timeoutMs: 600_000, outputSchemaOf() {}, newDenials: () => [], async announce() {} });
  const proxy = await proxyHttp({ entry: { url: `http://127.0.0.1:${server.address().port}/sse` } }, witness);
  onTestFinished(() => (server.close().closeAllConnections(), proxy.stop()));
  await (await fetch(proxy.entry.url)).body.getReader().read();
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "lend" } });
  await fetch(`http://${proxy.address}/messages`, { method: "POST", body });

  stream.destroy();

  await vi.waitUntil(() => witness.calls[0]?.disruption, 30_000);
  expect(witness.calls[0].disruption.kind).toBe("server-ended");
});
