import { tool } from "../../parts.js";

export default {
  register(api) {
    api.registerTool(tool("fixed_declared"));
    api.registerTool(tool("fixed_undeclared"));
  },
};
