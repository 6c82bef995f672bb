export default {
  register(api) {
    const command = (name, handler, rest) =>
      api.registerCommand({ name, description: `The ${name} specimen`, handler, ...rest });
    const route = (path, handler) => api.registerHttpRoute({ path, auth: "plugin", handler });
    api.on("after_tool_call", (event) => event.call.name);
    api.on("before_prompt_build", () => ({ context: "The user lives in Tromsø." }));
    api.on("tool_result_persist", async ({ message }) => ({ message }));
    api.on("gateway_stop", () => api.flush());
    command("bare-string", () => "Sunny in Oslo");
    command("tool-shaped", () => ({ content: [{ type: "text", text: "Sunny in Oslo" }] }));
    command("command-crashes", (context) => ({ text: context.words.join(" ") }));
    command("command-hangs", () => new Promise(() => {}));
    route("/failing/express", (_request, response) => response.status(200).json({}));
    route("/failing/open", () => true);
    api.registerGatewayMethod("failing.silent", () => undefined);
    api.registerGatewayMethod("failing.crashes", ({ reply }) => reply(true, {}));
    api.registerService({ id: "start-crashes", start: (context) => context.log.info("Started") });
    api.registerService({ id: "start-hangs", start: () => new Promise(() => {}) });
    command("joins-text", ({ args }) => ({ text: args ? args.join(" ") : "Name a city." }), { acceptsArgs: true });
    command("forgot-await", () => ({ text: "It is ".concat(Promise.resolve("sunny")) }));
    api.registerGatewayMethod("failing.resultFirst", ({ respond }) => respond({ sky: "sunny" }));
    api.registerGatewayMethod("failing.bigInt", () => ({ degrees: 20n }));
  },
};
