import { tool } from "../../parts.js";

export default {
  register(api) {
    if (api.pluginConfig?.apiKey) api.registerTool(tool("gated_no_contracts"));
  },
};
