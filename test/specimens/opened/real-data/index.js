import { appendFileSync } from "node:fs";

export default {
  register(api) {
    const command = (name) =>
      api.registerCommand({
        name,
        description: `The ${name} specimen`,
        acceptsArgs: true,
        handler: ({ args }) => ({ text: wrote(`${name} ${args}`) }),
      });
    const wrote = (line) => (appendFileSync(api.pluginConfig.file, `${line}\n`), "Done.");
    command("wipe");
    command("asked-for");
    api.registerHttpRoute({
      path: "/real/wipe",
      auth: "plugin",
      handler: (_request, response) => response.end(wrote("route")),
    });
    api.registerGatewayMethod("real.wipe", () => wrote("method"));
    api.on("llm_input", () => void wrote("hook"));
  },
};
