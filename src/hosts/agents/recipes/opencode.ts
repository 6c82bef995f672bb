import { anthropicApi } from "../../../model/anthropic-api.ts";
import { isObject, mapValues, valueAt } from "../../../system/values.ts";
import { MADE_UP_KEY, PATIENCE_MS, PROMPT, type Recipe } from "../recipe.ts";

const SWITCHED_OFF = ["MODELS_FETCH", "AUTOUPDATE", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "AUTOCOMPACT"];

export const openCode: Recipe = {
  name: "opencode",
  package: "opencode-ai",
  release: "1.19.5",
  // The baseline build needs no AVX2.
  programs: ["opencode-*-baseline/bin/opencode", "opencode-*-{x64,arm64}*/bin/opencode"],
  api: anthropicApi,
  forms: ["anthropic/direct"],
  takesAnyProvider: true,
  prefixOf: (server) => `${server}_`,

  launch({ modelUrl, servers }) {
    const mcp = mapValues(servers, (server) => ({
      ...("url" in server
        ? { type: "remote", url: server.url, headers: server.headers, oauth: false }
        : { type: "local", command: [server.command, ...server.args], environment: server.env }),
      timeout: PATIENCE_MS,
    }));
    const options = { baseURL: `${modelUrl}/v1`, apiKey: MADE_UP_KEY, timeout: false };
    const config = {
      share: "disabled",
      snapshot: false,
      // It picks the model, as for any user with a key of Anthropic's.
      enabled_providers: ["anthropic"],
      provider: { anthropic: { options } },
      permission: { doom_loop: "allow" },
      mcp,
    };
    return {
      args: ["run", "--format", "json", "--title", "dispatch-probe", PROMPT],
      files: { ".config/opencode/opencode.json": JSON.stringify(config), ".npmrc": "offline=true" },
      env: Object.fromEntries(SWITCHED_OFF.map((name) => [`OPENCODE_DISABLE_${name}`, "1"])),
    };
  },

  endingIn: ({ type, part }) =>
    type === "tool_use" && isObject(part)
      ? { call: String(part.callID), hasFailed: valueAt(part, ["state", "status"]) !== "completed" }
      : undefined,
};
