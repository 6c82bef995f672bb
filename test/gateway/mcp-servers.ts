import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { respond } from "../specimens/mcp/servers.js";
import { specimens } from "./project.ts";

/** The entry of a specimen server, which notes its starts and writes in the project's folder. */
export const stdio = (project, name, env = {}) => ({
  command: process.execPath,
  args: [join(specimens, "mcp/stdio.js"), name],
  env: { TRACES: project.root, ...env },
});

/** For a server whose speed is not in question, so that a busy machine costs it no further start. */
export const patient = { requestTimeoutMs: 60_000 };

/** Streamable HTTP, with each answer as an event. */
export async function overHttp(specimen, visits: string[]) {
  const server = createServer((request, response) => {
    visits.push(request.url);
    if (request.method !== "POST") return void response.writeHead(405).end();
    void json(request)
      .then((message) => respond(specimen, message))
      .then((answer) =>
        answer
          ? response.writeHead(200, { "content-type": "text/event-stream" }).end(`data: ${JSON.stringify(answer)}\n\n`)
          : response.writeHead(202).end(),
      );
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return { server, url: `http://127.0.0.1:${server.address().port}` };
}
