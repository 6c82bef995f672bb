import { tool } from "../../parts.js";

export default {
  register(api) {
    if (api.pluginConfig?.account) api.registerTool(tool("fixed_once_configured"));
  },
};
