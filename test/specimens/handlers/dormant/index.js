export default {
  register(api) {
    api.on("after_tool_call", () => undefined);
    api.on("llm_output", () => undefined);
    api.registerService({ id: "dormant", start() {} });
  },
};
