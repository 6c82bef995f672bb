import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Model } from "./model.ts";
import { store } from "./store.ts";

export interface Deployment {
  /** Everything that the app and its gateway write. */
  folder: string;
  appUrl: string;
  gatewayPort: number;
  /** The gateway takes it from the app, and the app from the gateway's plugin. */
  gatewayToken: string;
  model: Model;
}

export interface GatewayConfig {
  [section: string]: object;
  agents: { ownership: string; defaults: object; entries: object };
}

const PLUGINS = {
  "pinchy-context": "../../../plugins/pinchy-context",
  helpdesk: "../plugins/helpdesk",
  oversight: "../plugins/oversight",
};
/** Short, because a probe waits for it. */
const MODEL_TIMEOUT_SECONDS = 5;

/** The gateway's whole config, from the app's tables. */
export function gatewayConfig({ folder, appUrl, gatewayPort, gatewayToken, model }: Deployment): GatewayConfig {
  const { toolSearch, codeMode, approvalSeconds } = store.settings;
  const agents = [...store.agents.values()];
  const connections = agents.flatMap(({ id, connectionId = "" }) => {
    const connection = store.connections.get(connectionId);
    return connection ? [[id, { url: connection.url, apiKey: connection.apiKey }]] : [];
  });
  return {
    gateway: {
      mode: "local",
      port: gatewayPort,
      bind: "loopback",
      auth: { mode: "token", token: gatewayToken },
      controlUi: { enabled: false },
    },
    update: { checkOnStart: false },
    logging: { file: join(folder, "gateway.log") },
    models: {
      mode: "replace",
      catalogRefresh: { enabled: false },
      providers: {
        local: {
          baseUrl: `${model.url}/v1`,
          apiKey: "unused",
          api: "openai-completions",
          timeoutSeconds: MODEL_TIMEOUT_SECONDS,
          models: [{ id: model.name, name: model.name, contextWindow: 200_000, maxTokens: 4096 }],
        },
      },
    },
    agents: {
      ownership: "explicit",
      defaults: {
        model: { primary: `local/${model.name}` },
        workspace: join(folder, "workspace"),
        skipBootstrap: true,
        heartbeat: { every: "0m" },
      },
      // The list is closed, so no agent gets a built-in tool such as exec. An empty list would allow everything.
      entries: Object.fromEntries(
        agents.map(({ id, name, tools }) => [id, { name, tools: { allow: ["session_status", ...tools] } }]),
      ),
    },
    tools: { toolSearch: toolSearch && { mode: "tools" }, codeMode },
    plugins: {
      allow: Object.keys(PLUGINS),
      slots: { memory: "none" },
      load: { paths: Object.values(PLUGINS).map((path) => fileURLToPath(new URL(path, import.meta.url))) },
      entries: {
        "pinchy-context": { enabled: true, config: { folder: join(folder, "notes") } },
        helpdesk: { enabled: true, config: { agents: Object.fromEntries(connections) } },
        oversight: {
          enabled: true,
          config: {
            appUrl,
            token: gatewayToken,
            askBefore: ["pinchy_save_org_context"],
            timeoutMs: approvalSeconds * 1000,
          },
        },
      },
    },
  };
}
