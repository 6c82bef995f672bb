export default {
  register(api) {
    for (const name of [
      "gateway_start",
      "gateway_stop",
      "message_received",
      "message_sending",
      "message_sent",
      "session_start",
      "session_end",
      "before_reset",
      "before_message_write",
      "after_tool_call",
    ])
      api.on(name, () => undefined);
    api.on("before_tool_call", () => ({ block: true }), { matcher: ["exec"] });
    api.registerHook(["command:new", "command:reset"], () => undefined, { name: "every-command" });
  },
};
