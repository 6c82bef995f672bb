import { tool } from "../../parts.js";

export default {
  register(api) {
    api.registerTool(tool("always_there"));
    if (api.pluginConfig?.admin) api.registerTool(tool("admin_only"));
    api.registerTool((context) => (context.messageChannel === "slack" ? tool("slack_only") : null), {
      name: "slack_only",
    });
  },
};
