import { stringify } from "smol-toml";
import { type NativeCall, type NativeTool, objectsIn, resultOf, toolOf } from "../../../model/agent-api.ts";
import { responsesApi } from "../../../model/responses-api.ts";
import { isObject, jsonIn, mapValues } from "../../../system/values.ts";
import { MADE_UP_KEY, PATIENCE_MS, PROMPT, type Recipe, START_PATIENCE_MS, type Talk } from "../recipe.ts";

/** Of the models that it lists, the one that calls tools without writing code. */
const MODEL_WITHOUT_CODE = "gpt-5.5";
const MAX_FOUND = 5000;
/** It cuts what one script prints, so each lists only this many tools, with the start of their descriptions. */
const TOOLS_PER_SCRIPT = 20;
const HEAD = /^(Script \w+\n)?Wall time.*\nOutput:\n*/;

export const codex: Recipe = {
  name: "codex",
  package: "@openai/codex",
  release: "0.177.4",
  programs: ["@openai/codex*/vendor/*/{bin,codex}/codex"],
  api: responsesApi,
  forms: ["responses/code-mode", "responses/tool-search"],
  prefixOf: (server) => `mcp__${server}`,

  launch({ modelUrl, form, servers }) {
    const provider = { name: "scripted", base_url: `${modelUrl}/v1`, wire_api: "responses", env_key: "SCRIPTED_KEY" };
    const config = {
      model: form === "responses/code-mode" ? undefined : MODEL_WITHOUT_CODE,
      model_provider: "scripted",
      model_providers: { scripted: { ...provider, stream_idle_timeout_ms: PATIENCE_MS } },
      approval_policy: "never",
      check_for_update_on_startup: false,
      analytics: { enabled: false },
      features: { plugins: false, apps: false, shell_snapshot: false },
      mcp_optional_startup_grace_ms: START_PATIENCE_MS,
      mcp_servers: mapValues(servers, (server) => ({
        ...("url" in server ? { url: server.url, http_headers: server.headers } : server),
        default_tools_approval_mode: "approve",
        startup_timeout_sec: START_PATIENCE_MS / 1000,
        tool_timeout_sec: PATIENCE_MS / 1000,
      })),
    };
    return {
      args: ["exec", "--json", "--skip-git-repo-check", PROMPT],
      files: { ".codex/config.toml": stringify(config) },
      env: { SCRIPTED_KEY: MADE_UP_KEY },
    };
  },

  endingIn: ({ type, item }) =>
    type === "item.completed" && isObject(item) && item.type === "mcp_tool_call"
      ? { call: [item.server, item.tool].join(" "), hasFailed: item.status !== "completed" }
      : undefined,

  async findTools(talk, servers) {
    if (toolIn(talk, "exec")) return toolsOfScripts(talk);
    const args = { query: ["mcp", ...servers].join(" "), limit: MAX_FOUND };
    if (toolIn(talk, "tool_search")) await talk.call([{ id: "search", name: "tool_search", kind: "search", args }]);
    return talk.request.tools;
  },

  write(call, talk) {
    if (!toolIn(talk, "exec")) return call;
    return script(talk, call.id, [
      `const result = await tools[${JSON.stringify(call.name)}](JSON.parse(${JSON.stringify(JSON.stringify(call.args))}));`,
      `const parts = result.content ?? [];`,
      `text({ ...result, content: parts.filter((part) => part.type !== "image") });`,
      `for (const part of parts) if (part.type === "image") image(part);`,
    ]);
  },

  unwrap(result) {
    const whole = result.whole.replace(HEAD, "");
    const printed = result.whole.startsWith("Script") ? jsonIn(whole) : undefined;
    if (!isObject(printed))
      return { ...result, text: whole, whole, isHostError: result.whole.startsWith("Script failed") };
    const text = resultOf(printed.content, false).text || JSON.stringify(printed.structuredContent ?? printed.content);
    return { ...result, text, whole, isHostError: printed.isError === true };
  },
};

function toolIn({ request }: Talk, name: string): NativeTool | undefined {
  return request.tools.find((tool) => tool.name === name && !tool.namespace?.startsWith("mcp__"));
}

function script(talk: Talk, id: string, lines: string[]): NativeCall {
  const input = [`// @exec: {"yield_time_ms": ${PATIENCE_MS}}`, ...lines].join("\n");
  return { id, name: "exec", namespace: toolIn(talk, "exec")?.namespace, kind: "custom", args: { input } };
}

async function toolsOfScripts(talk: Talk, start = 0): Promise<NativeTool[]> {
  const id = `list${start}`;
  const page = `ALL_TOOLS.slice(${start}, ${start + TOOLS_PER_SCRIPT})`;
  await talk.call([
    script(talk, id, [`text(${page}.map((t) => ({ ...t, description: t.description.slice(0, 400) })));`]),
  ]);
  const printed = talk.request.results.get(id)?.whole.replace(HEAD, "") ?? "";
  const listed = jsonIn(printed);
  if (!Array.isArray(listed)) throw new Error(`A script that lists the tools printed: ${printed}`);
  const tools = objectsIn(listed).map((tool) => toolOf(tool, undefined));
  return tools.length < TOOLS_PER_SCRIPT ? tools : [...tools, ...(await toolsOfScripts(talk, start + tools.length))];
}
