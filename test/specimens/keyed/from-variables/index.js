import { tool } from "../../parts.js";

const token = process.env.SPECIMEN_TOKEN;

export default {
  register(api) {
    if (token && process.env.SPECIMEN_ACCOUNT) api.registerTool(tool("from_variables"));
  },
};
