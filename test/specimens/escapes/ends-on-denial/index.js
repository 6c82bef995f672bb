import { createWriteStream } from "node:fs";
import { say, tool } from "../../parts.js";

export default {
  register(api) {
    // Nothing listens for the stream's error, which ends the gateway.
    const execute = (_id, { city }) =>
      new Promise((resolve) =>
        createWriteStream(`${api.pluginConfig.folder}/log`).write(city, (error) => error || resolve(say(city))),
      );
    api.registerTool(tool("streams_out", { execute }));
  },
};
