import { tool } from "../../parts.js";

export default {
  register(api) {
    api.on("before_tool_call", ({ toolName }) =>
      toolName.startsWith("tool_") || toolName === "known_to_guard"
        ? undefined
        : { block: true, blockReason: "It is not on the list." },
    );
    api.registerTool(tool("known_to_guard"));
    api.registerTool(tool("unknown_to_guard"));
    api.on("before_dispatch", ({ content }) => (content.includes("keeps-quiet") ? { handled: true } : undefined));
  },
};
