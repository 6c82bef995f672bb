import { say, tool } from "../../parts.js";

export default {
  register(api) {
    api.registerTool(tool("oversized_result", { execute: async (_id, { city }) => say(city.repeat(20_000_000)) }));
  },
};
