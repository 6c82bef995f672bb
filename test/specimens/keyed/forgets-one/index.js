import { tool } from "../../parts.js";

export const forgotten = tool("forgotten");

export default {
  register(api) {
    api.registerTool(tool("remembered", { description: `Answers in ${api.pluginConfig?.language}` }));
  },
};
