// The example's app, as other teams would write it. The variable WAY picks one.
import { WebSocket } from "ws";
import { api, headers } from "../../../e2e/app/client.ts";
import example, { app } from "../../../e2e/app/dispatch-probe.config.ts";
import { env } from "../../../e2e/app/environment.ts";

const agentNamed = async (name) => (await api("GET", "/api/agents")).find((agent) => agent.name === name);
const onlyFinds = async (name) => ({ id: (await agentNamed(name)).id });
const withNewcomer = { support: {}, newcomer: { allow: ["pinchy_save_user_context"] } };
let messages = 0;

const ways = {
  cases: { app, agents: example.agents },
  newcomer: { app, agents: withNewcomer },
  promoted: { app, agents: { intern: {} } },
  unaudited: { app: { send: (message) => app.send(message), ensureAgent: onlyFinds }, agents: { support: {} } },
  found: { app: { ...app, ensureAgent: onlyFinds }, agents: { support: {} } },
  never: { app: { ...app, ensureAgent: onlyFinds }, agents: { intern: {} } },
  // Its agent keeps the grant that the manifest has lost.
  undeclared: {
    app: {
      ...app,
      ensureAgent: (name, tools) => (name === "support" ? onlyFinds(name) : app.ensureAgent(name, tools)),
    },
    agents: withNewcomer,
  },
  terse: {
    agents: { intern: {} },
    app: {
      ready: () => app.ready(),
      audit: async (call) => (await app.audit(call)).map(({ tool, outcome, error }) => ({ tool, outcome, error })),
      async ensureAgent(name, tools) {
        this.grant = () => app.ensureAgent(name, tools);
        return { ...(await onlyFinds(name)), undo: async () => (await this.granted)?.undo() };
      },
      async send({ agent, conversation, text }) {
        // The first message finds the form, and the second has looked for the tool in vain.
        if (++messages === 3) this.granted = this.grant();
        const socket = new WebSocket(`${env.APP_URL}/api/chat`, { headers });
        socket.on("open", () => socket.send(JSON.stringify({ agentId: agent, chatId: conversation, text })));
        await new Promise((resolve, reject) => socket.on("message", resolve).on("error", reject));
        socket.close();
      },
    },
  },
};

export default {
  plugins: ["../../../plugins/pinchy-context", "../../../e2e/app/plugins/helpdesk"],
  ...ways[process.env.WAY],
};
