import { tool } from "../../parts.js";

export default {
  register(api) {
    api.registerTool(tool("fixed_no_config_schema"));
  },
};
