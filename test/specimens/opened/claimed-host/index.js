import { say, tool } from "../../parts.js";

export default {
  register(api) {
    const execute = async (_id, { city }) => say(await (await fetch(`https://api.claimed.example/${city}`)).text());
    api.registerTool(tool("claimed_host", { execute }));
  },
};
