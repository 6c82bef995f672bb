import { startMock } from "dispatch-probe/mocks";
import { Hono } from "hono";
import { bearerAuth } from "hono/bearer-auth";
import { env } from "./environment.ts";

const tickets: { id: number; title: string }[] = [];

const api = new Hono().post("/tickets", bearerAuth({ token: env.HELPDESK_KEY }), async (c) => {
  const { title } = await c.req.json<{ title: string }>();
  if (tickets.some((ticket) => ticket.title === title)) return c.text(`"${title}" is open already`, 409);
  tickets.push({ id: tickets.length + 1, title });
  return c.json(tickets.at(-1), 201);
});

await startMock({ name: "helpdesk", api, state: new Hono().all("/tickets", (c) => c.json(tickets)) });
