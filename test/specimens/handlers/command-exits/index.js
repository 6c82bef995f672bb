export default {
  register(api) {
    api.registerCommand({ name: "exits", description: "Ends the process", handler: () => process.exit(4) });
    api.registerCommand({ name: "after-the-exit", description: "Is sent next", handler: () => ({ text: "Sunny" }) });
  },
};
