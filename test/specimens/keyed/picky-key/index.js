import { tool } from "../../parts.js";

export default {
  register(api) {
    const { apiKey, server } = api.pluginConfig;
    if (!apiKey.startsWith("pk_live_")) throw new Error('apiKey must start with "pk_live_"');
    if (new URL(server).hostname !== "localhost") throw new Error("server must be on localhost");
    api.registerTool(tool("picky_key"));
  },
};
