import { randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { Hono } from "hono";
import { bearerAuth } from "hono/bearer-auth";
import { z } from "zod";
import { type Deployment, gatewayConfig } from "./config.ts";
import type { Gateway } from "./gateway.ts";
import { prepareAgent } from "./process.ts";
import { type AuditEntry, store } from "./store.ts";

const agent = z.object({ name: z.string(), tools: z.array(z.string()), connectionId: z.string().optional() });
const connection = z.object({ url: z.url(), apiKey: z.string() });
const settings = z.object({ toolSearch: z.boolean(), codeMode: z.boolean(), approvalSeconds: z.int() }).partial();
const decision = z.object({ approve: z.boolean() });

/** A change is answered before the gateway has it. `/health` tells when it has. */
export function routes(deployment: Deployment, gateway: Gateway, userToken: string): Hono {
  const push = (): void => gateway.push(gatewayConfig(deployment));
  const app = new Hono().onError((error, c) =>
    "getResponse" in error ? error.getResponse() : c.text(error.message, 400),
  );

  app.get("/health", (c) =>
    c.json({ connected: gateway.isConnected, pendingPushes: gateway.pendingPushes, pushError: gateway.pushError }),
  );
  app.post("/internal/audit", bearerAuth({ token: deployment.gatewayToken }), async (c) => {
    store.audit.push({ ...(await c.req.json<AuditEntry>()), at: new Date().toISOString() });
    return c.json({});
  });

  app.use("/api/*", bearerAuth({ token: userToken }));
  app.get("/api/audit", (c) => c.json(store.audit.filter(({ at }) => at >= (c.req.query("since") ?? ""))));
  app.get("/api/notes/:section{users|organizations}/:name{\\w+}", async (c) => {
    const file = join(deployment.folder, "notes", c.req.param("section"), `${c.req.param("name")}.md`);
    return c.json({ text: await readFile(file, "utf8").catch(() => null) });
  });
  app.patch("/api/settings", async (c) => {
    Object.assign(store.settings, settings.parse(await c.req.json()));
    push();
    return c.json(store.settings);
  });

  app.get("/api/agents", (c) => c.json([...store.agents.values()]));
  app.post("/api/agents", async (c) => {
    const made = { ...agent.parse(await c.req.json()), id: randomUUID() };
    prepareAgent(deployment.folder, made.id);
    store.agents.set(made.id, made);
    push();
    return c.json(made, 201);
  });
  app.put("/api/agents/:id", async (c) => {
    const changed = { ...agent.parse(await c.req.json()), id: c.req.param("id") };
    if (!store.agents.has(changed.id)) return c.notFound();
    store.agents.set(changed.id, changed);
    push();
    return c.json(changed);
  });

  app.get("/api/connections", (c) => c.json([...store.connections.values()].map(({ id, url }) => ({ id, url }))));
  app.post("/api/connections", async (c) => {
    const id = randomUUID();
    store.connections.set(id, { ...connection.parse(await c.req.json()), id });
    return c.json({ id }, 201);
  });

  for (const table of ["agents", "connections"] as const) {
    app.delete(`/api/${table}/:id`, (c) => {
      if (!store[table].delete(c.req.param("id"))) return c.notFound();
      push();
      return c.json({});
    });
  }

  app.get("/api/approvals", (c) => c.json([...store.approvals.values()]));
  app.post("/api/approvals/:id", async (c) => {
    const { approve } = decision.parse(await c.req.json());
    const id = c.req.param("id");
    await gateway.request("plugin.approval.resolve", { id, decision: approve ? "allow-once" : "deny" });
    return c.json({});
  });
  return app;
}
