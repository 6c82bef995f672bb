import type { AnyAgentTool, OpenClawPluginApi } from "openclaw/plugin-sdk/core";

type Connection = { url: string; apiKey: string };

/** An agent gets the tool only if the app has connected it to a helpdesk. */
export default function register(api: OpenClawPluginApi): void {
  const { agents = {} } = (api.pluginConfig ?? {}) as { agents?: Record<string, Connection> };
  api.registerTool(({ agentId = "" }) => (agents[agentId] ? openTicket(agents[agentId]) : null), {
    name: "ticket_open",
  });
}

function openTicket({ url, apiKey }: Connection): AnyAgentTool {
  return {
    name: "ticket_open",
    label: "Open a ticket",
    description: "Opens a ticket in the helpdesk.",
    parameters: { type: "object", properties: { title: { type: "string" } }, required: ["title"] },
    async execute(_callId, params, signal) {
      const body = JSON.stringify({ title: (params as { title: string }).title });
      const headers = { authorization: `Bearer ${apiKey}` };
      const response = await fetch(`${url}/tickets`, { method: "POST", headers, body, signal });
      const text = await response.text();
      if (!response.ok) throw new Error(`The helpdesk answered ${response.status}: ${text}`);
      return { content: [{ type: "text", text }], details: JSON.parse(text) };
    },
  };
}
