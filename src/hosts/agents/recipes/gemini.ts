import { geminiApi } from "../../../model/gemini-api.ts";
import { mapValues } from "../../../system/values.ts";
import { MADE_UP_KEY, PATIENCE_MS, PROMPT, type Recipe } from "../recipe.ts";

export const gemini: Recipe = {
  name: "gemini",
  package: "@google/gemini-cli",
  release: "0.72.0",
  programs: ["@google/gemini-cli/bundle/gemini.js", "@google/gemini-cli/dist/index.js"],
  api: geminiApi,
  forms: ["gemini/direct"],
  prefixOf: (server) => `mcp_${server}_`,

  launch({ modelUrl, servers }) {
    const mcpServers = mapValues(servers, (server) => ({
      ...("url" in server
        ? { [server.transport === "sse" ? "url" : "httpUrl"]: server.url, headers: server.headers }
        : server),
      // With no terminal, it offers nothing that would need an approval.
      trust: true,
      timeout: PATIENCE_MS,
    }));
    const settings = {
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      privacy: { usageStatisticsEnabled: false },
      model: { disableLoopDetection: true },
      security: { auth: { selectedType: "gemini-api-key" } },
      mcpServers,
    };
    return {
      // By default it asks a small model to choose between this one and a lighter one.
      args: ["--model", "pro", "--output-format", "stream-json", "--prompt", PROMPT],
      files: { ".gemini/settings.json": JSON.stringify(settings) },
      env: {
        GOOGLE_GEMINI_BASE_URL: modelUrl,
        GEMINI_API_KEY: MADE_UP_KEY,
        GEMINI_CLI_TRUST_WORKSPACE: "true",
        GEMINI_CLI_NO_RELAUNCH: "true",
      },
    };
  },

  endingIn: ({ type, tool_id: id, status }) =>
    type === "tool_result" ? { call: String(id).replace(/.*__/, ""), hasFailed: status !== "success" } : undefined,
};
