import { say, tool } from "../../parts.js";

export default {
  register(api) {
    api.registerTool(
      ({ config }) => {
        const { appId } = config.channels?.["own-channel"] ?? {};
        const execute = async (_id, { city }) => say(`${config.messages.responsePrefix} ${appId} ${city}`);
        return appId ? tool("reads_host_config", { execute }) : null;
      },
      { name: "reads_host_config" },
    );
  },
};
