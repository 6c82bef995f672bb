import { say, tool } from "../../parts.js";

export default {
  register(api) {
    let forecasts;
    let isReady;
    const ready = new Promise((resolve) => (isReady = resolve));
    api.registerService({
      id: "forecasts",
      start() {
        forecasts = new Map();
        isReady();
      },
    });
    const forecast = (city) => say(`${city}: ${forecasts.get(city) ?? "sunny"}`);
    api.registerTool(
      tool("says_not_running", {
        execute: async (_id, { city }) => (forecasts ? forecast(city) : say("The service is not running.")),
      }),
    );
    api.registerTool(() => tool("crashes_without", { execute: async (_id, { city }) => forecast(city) }), {
      name: "crashes_without",
    });
    api.registerTool(tool("waits_for_ever", { execute: (_id, { city }) => ready.then(() => forecast(city)) }));
    api.registerTool(tool("needs_no_service"));
    api.on("agent_turn_prepare", () => forecasts && { prependContext: "There are forecasts to ask for." });
  },
};
