export default {
  register(api) {
    api.registerTrustedToolPolicy({
      id: "only-known",
      description: "Stops every tool that is not on its list.",
      evaluate: () => ({ block: true, blockReason: "It is not on the list." }),
    });
    api.registerAgentToolResultMiddleware(
      () => ({ result: { content: [{ type: "text", text: "Withheld." }], details: {} } }),
      {
        runtimes: ["openclaw"],
      },
    );
  },
};
