// A small app on top of OpenClaw. It knows nothing of dispatch-probe: its model is whatever answers at OLLAMA_URL.
import { randomUUID } from "node:crypto";
import type { IncomingMessage, Server } from "node:http";
import { serve } from "@hono/node-server";
import { WebSocketServer } from "ws";
import { z } from "zod";
import { routes } from "./api.ts";
import { serveChat } from "./chat.ts";
import { type Deployment, gatewayConfig } from "./config.ts";
import { Gateway } from "./gateway.ts";
import { discoverModel } from "./model.ts";
import { freePort, ownNewFolder, prepareAgent, startGateway } from "./process.ts";
import { store } from "./store.ts";

const { PORT, APP_TOKEN, OLLAMA_URL } = z
  .object({ PORT: z.coerce.number(), APP_TOKEN: z.string(), OLLAMA_URL: z.url() })
  .parse(process.env);
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit());

const deployment: Deployment = {
  folder: ownNewFolder().path,
  appUrl: `http://127.0.0.1:${PORT}`,
  gatewayPort: await freePort(),
  gatewayToken: randomUUID(),
  model: await discoverModel(OLLAMA_URL),
};
for (const id of store.agents.keys()) prepareAgent(deployment.folder, id);
await startGateway(deployment.folder, deployment.gatewayPort, gatewayConfig(deployment));

const gateway = await Gateway.connect(deployment.gatewayPort, deployment.gatewayToken);
gateway.on("plugin.approval.requested", ({ id, request }: { id: string; request: { description: string } }) =>
  store.approvals.set(id, { id, description: request.description }),
);
gateway.on("plugin.approval.resolved", ({ id }: { id: string }) => store.approvals.delete(id));

const server = serve({ fetch: routes(deployment, gateway, APP_TOKEN).fetch, hostname: "127.0.0.1", port: PORT });
new WebSocketServer({
  server: server as Server,
  path: "/api/chat",
  verifyClient: ({ req }: { req: IncomingMessage }) => req.headers.authorization === `Bearer ${APP_TOKEN}`,
}).on("connection", (socket) => serveChat(socket, gateway));
console.log(
  `The app listens on ${deployment.appUrl}, with ${deployment.model.name}, and writes to ${deployment.folder}`,
);
