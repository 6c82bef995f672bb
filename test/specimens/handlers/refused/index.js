import { tool } from "../../parts.js";

export default {
  register(api) {
    const handler = () => ({ text: "Sunny" });
    api.on("before_lunch", () => undefined);
    api.on("command:new", () => undefined);
    api.registerHook("after_tool_call", () => undefined, { name: "refused-watcher" });
    api.registerCommand({ name: "weather:today", description: "Today's weather", handler });
    api.registerCommand({ name: "help", description: "The host has this name", handler });
    api.registerCommand({ name: "no-handler", description: "It says execute", execute: handler });
    api.registerCommand({ name: "no-description", handler });
    api.registerHttpRoute({ path: "/refused/no-auth", handler: (_request, response) => response.end() });
    api.registerService("old-way", { start() {} });
    api.registerGatewayMethod("health", () => ({}));
    api.registerCli(() => undefined);
    api.registerTool(tool("beside_the_refused"));
    api.registerHook("command:lunch", () => undefined, { name: "refused-event" });
  },
};
