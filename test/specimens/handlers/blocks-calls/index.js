export default {
  register(api) {
    api.on("before_tool_call", (event) => (event.tool.name === "exec" ? { block: true } : undefined));
  },
};
