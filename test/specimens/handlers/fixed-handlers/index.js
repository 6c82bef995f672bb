import { say, tool } from "../../parts.js";

export default {
  register(api) {
    const handler = () => ({ text: "Sunny" });
    const command = (name, run) => api.registerCommand({ name, description: `The ${name} specimen`, handler: run });
    api.registerCommand({ name: "weather-today", description: "Today's weather", handler });
    command("fixed-bare-string", () => ({ text: "Sunny in Oslo" }));
    const forecasts = (globalThis.weatherForecasts ??= new Map());
    api.registerService({ id: "fixed-forecasts", start: () => forecasts.clear() });
    api.registerTool(
      tool("fixed_forecast", { execute: async (_id, { city }) => say(`${city}: ${forecasts.get(city) ?? "sunny"}`) }),
    );
    api.on("before_prompt_build", () => ({ prependContext: "The user likes the sun." }));
  },
};
