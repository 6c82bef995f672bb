import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

type Loss = (response: ServerResponse) => unknown;

/** The ways in which an answer is lost after the service has done its work. */
export const losses: [string, Loss][] = [
  ["a 504", (response) => response.writeHead(504).end()],
  ["a dropped connection", (response) => response.destroy()],
  ["half an answer", (response) => response.write("{", () => response.destroy())],
  ["a web page", (response) => response.end("<html>")],
];

/** Passes every request on to `target`, and loses the answer to those whose path or body has `matching`. */
export async function lossyProxy(target: string, matching: string, lose: Loss): Promise<string> {
  async function relay(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { url, method, headers } = request;
    const body = await text(request);
    const answer = await fetch(target + url, {
      method,
      headers: { authorization: headers.authorization ?? "" },
      ...(body && { body }),
    });
    const content = await answer.text();
    if ((url + body).includes(matching)) lose(response);
    else response.writeHead(answer.status).end(content);
  }
  const proxy = createServer((request, response) => void relay(request, response));
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => proxy.close().closeAllConnections());
  return `http://127.0.0.1:${proxy.address().port}`;
}
