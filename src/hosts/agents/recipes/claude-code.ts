import { objectsIn } from "../../../model/agent-api.ts";
import { anthropicApi } from "../../../model/anthropic-api.ts";
import { mapValues, unique, valueAt } from "../../../system/values.ts";
import { MADE_UP_KEY, PATIENCE_MS, PROMPT, type Recipe, START_PATIENCE_MS } from "../recipe.ts";

export const claudeCode: Recipe = {
  name: "claude-code",
  package: "@anthropic-ai/claude-code",
  release: "2.1.358",
  programs: ["@anthropic-ai/claude-code-*/claude", "@anthropic-ai/claude-code/cli.js"],
  api: anthropicApi,
  forms: ["anthropic/tool-search"],
  prefixOf: (server) => `mcp__${server}__`,

  launch({ modelUrl, servers }) {
    const mcpServers = mapValues(servers, (server) =>
      "url" in server
        ? { type: server.transport === "sse" ? "sse" : "http", url: server.url, headers: server.headers }
        : server,
    );
    const allow = Object.keys(servers).map((name) => `mcp__${name}`);
    return {
      args: ["-p", PROMPT, "--output-format", "stream-json", "--verbose"],
      files: {
        ".claude.json": JSON.stringify({ mcpServers }),
        ".claude/settings.json": JSON.stringify({ permissions: { allow } }),
      },
      env: {
        ANTHROPIC_BASE_URL: modelUrl,
        ANTHROPIC_API_KEY: MADE_UP_KEY,
        // Its default with Anthropic's own address.
        ENABLE_TOOL_SEARCH: "true",
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
        DISABLE_AUTOUPDATER: "1",
        DISABLE_AUTO_COMPACT: "1",
        API_TIMEOUT_MS: String(PATIENCE_MS),
        MCP_CONNECTION_NONBLOCKING: "false",
        MCP_CONNECT_TIMEOUT_MS: String(START_PATIENCE_MS),
        MCP_TIMEOUT: String(START_PATIENCE_MS),
      },
    };
  },

  endingIn(event) {
    const part = objectsIn(valueAt(event, ["message", "content"])).find(({ type }) => type === "tool_result");
    return part && { call: String(part.tool_use_id), hasFailed: part.is_error === true };
  },

  /** The prompt names each tool on a line of its own, and a search adds it to the request. */
  async findTools(talk) {
    const names = unique(talk.request.text.match(/(?<=\\n)mcp__[\w-]+(?=\\n|")/g) ?? []);
    const args = { query: `select:${names.join()}`, max_results: names.length };
    if (names.length > 0) await talk.call([{ id: "search", name: "ToolSearch", args }]);
    return talk.request.tools;
  },
};
