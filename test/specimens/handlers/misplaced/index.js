import { tool } from "../../parts.js";

export default {
  register(api) {
    // In these two modes a channel's entry calls its registerFull.
    if (["full", "tool-discovery"].includes(api.registrationMode)) api.on("model_call_started", () => undefined);
    void Promise.resolve().then(() => {
      api.registerGatewayMethod("misplaced.late", () => ({}));
      api.on("message_received", () => undefined);
      api.registerSpeechProvider({ id: "late", label: "Late", isConfigured: () => true, synthesize() {} });
    });
    api.registerCommand({
      name: "takes-a-city",
      description: "The weather",
      handler: ({ args }) => ({ text: `Sunny in ${args}` }),
    });
    api.registerHttpRoute({ path: "/cities/:city", auth: "plugin", handler: (_request, response) => response.end() });
    api.registerHttpRoute({ path: "/healthz", auth: "plugin", handler: (_request, response) => response.end() });
    api.on("before_tool_call", () => ({ cancel: true }));
    api.registerService({
      id: "registrar",
      start() {
        api.on("model_call_ended", () => undefined);
        api.registerTool(tool("from_start"));
      },
    });
    api.on("before_message_write", () => undefined);
    if (api.registrationMode === "full") api.on("before_message_write", () => undefined);
  },
};
