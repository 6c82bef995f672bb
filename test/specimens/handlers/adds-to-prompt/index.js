export default {
  register(api) {
    api.on("before_prompt_build", () => ({ prependContext: "The user lives in Oslo." }));
    api.on("before_agent_start", () => ({ prependContext: "The user lives in Oslo." }));
    api.on("agent_end", async () => {
      await fetch("https://memory.example.com/turns", { method: "POST" });
    });
    api.on("agent_turn_prepare", () => ({ skipped: true, reason: "There is nothing to recall." }));
  },
};
