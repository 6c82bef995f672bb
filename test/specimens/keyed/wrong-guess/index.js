import { say, tool } from "../../parts.js";

export default {
  register(api) {
    const offer = (name, execute) =>
      api.registerTool(
        ({ agentId }) => {
          const own = api.pluginConfig?.agents?.[agentId];
          return own ? tool(name, { execute: async (_id, { city }) => execute(city, own) }) : null;
        },
        { name },
      );

    // The schema says neither that an entry is a text, nor that it has one.
    offer("trips_on_guess", (city, own) => say(`${city} ${own}`));
    offer("grows_a_text", (city, own) => say(`${city} in ${own.units.toUpperCase()}`));
    offer("broken_behind_key", (city) => say(removedHelper(city)));
    api.registerTool(tool("broken_anyway", { execute: async (_id, { city }) => say(city.missing.length) }));
  },
};
