import { say, tool } from "../../parts.js";

export default {
  register(api) {
    const room = api.config.messages?.responsePrefix;
    if (room) api.registerTool(tool("reads_host_config", { execute: async (_id, { city }) => say(`${room} ${city}`) }));
  },
};
