import { mkdirSync } from "node:fs";
import { tool } from "../../parts.js";

export default {
  register(api) {
    mkdirSync(`${api.pluginConfig.folder}/store/notes`, { recursive: true });
    api.registerTool(tool("needs_its_store"));
  },
};
