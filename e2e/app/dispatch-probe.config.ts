import { on, once } from "node:events";
import { isDeepStrictEqual } from "node:util";
import { type App, defineConfig } from "dispatch-probe";
import { WebSocket } from "ws";
import { api, headers } from "./client.ts";
import { env } from "./environment.ts";
import type { Agent, AuditEntry } from "./server/store.ts";

export const app = {
  async send({ agent, conversation, text, signal }) {
    const socket = new WebSocket(`${env.APP_URL}/api/chat`, { headers });
    try {
      await once(socket, "open", { signal });
      socket.send(JSON.stringify({ agentId: agent, chatId: conversation, text }));
      for await (const [data] of on(socket, "message", { signal, close: ["close"] })) {
        const frame = JSON.parse(String(data)) as { type: string; text: string };
        if (frame.type === "error") throw new Error(frame.text);
        if (frame.type === "reply") return frame.text;
      }
      throw new Error("The chat closed before its reply.");
    } finally {
      socket.on("error", () => undefined).terminate();
    }
  },

  audit: ({ since }) => api<AuditEntry[]>("GET", `/api/audit?since=${since.toISOString()}`),

  async ready() {
    const health = await api<{ connected: boolean; pendingPushes: number; pushError?: string }>("GET", "/health");
    return (health.connected && health.pendingPushes === 0 && !health.pushError) || JSON.stringify(health);
  },

  async ensureAgent(name, tools) {
    const undos: (() => Promise<unknown>)[] = [];
    const make = async (path: string, body: object): Promise<{ id: string }> => {
      const made = await api<{ id: string }>("POST", path, body);
      undos.unshift(() => api("DELETE", `${path}/${made.id}`));
      return made;
    };
    const undo = async (): Promise<void> => {
      for (const step of undos) await step();
    };
    try {
      const connections = await api<{ id: string; url: string }[]>("GET", "/api/connections");
      const helpdesk =
        connections.find(({ url }) => url === env.HELPDESK_URL) ??
        (await make("/api/connections", { url: env.HELPDESK_URL, apiKey: env.HELPDESK_KEY }));

      const wanted = { name, tools, connectionId: helpdesk.id };
      const found = (await api<Agent[]>("GET", "/api/agents")).find((agent) => agent.name === name);
      const { id } = found ?? (await make("/api/agents", wanted));
      if (found && !isDeepStrictEqual(found, { ...wanted, id })) {
        await api("PUT", `/api/agents/${id}`, wanted);
        undos.unshift(() => api("PUT", `/api/agents/${id}`, found));
      }
      return { id, undo: undos.length > 0 ? undo : undefined };
    } catch (error) {
      // The kit can only undo what it has been given.
      await undo();
      throw error;
    }
  },
} satisfies App;

export default defineConfig({
  plugins: ["../../plugins/pinchy-context", "plugins/helpdesk"],
  agents: { support: {}, intern: { deny: ["ticket_open"] } },
  model: { name: "llama3.2", capabilities: ["completion", "tools"] },
  app,
});
