export default {
  register(api) {
    api.on("before_model_resolve", () => new Promise(() => {}));
    api.on("before_agent_run", () => ({ prependContext: "The user lives in Bergen." }));
  },
};
