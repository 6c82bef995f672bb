import { say, tool } from "../../parts.js";

export default {
  register(api) {
    const settings = api.pluginConfig ?? {};
    const offer = (name, isOffered, changes) =>
      api.registerTool(({ agentId }) => (isOffered(agentId) ? tool(name, changes) : null), { name });

    offer("nested_map", (agent) => settings.agents?.[agent]?.grants.weather?.includes("read"));
    offer("allow_list", (agent) => !settings.denyAgents?.includes(agent) && settings.allowAgents?.includes(agent));
    offer("wildcard_key", () => settings.rooms?.["*"] === true);
    offer("by_argument", () => true, {
      async execute(_id, { city }) {
        if (!Object.hasOwn(settings.cities ?? {}, city)) throw new Error("That place is off limits");
        return say(`${city} is in the ${settings.cities[city].zone}`);
      },
    });
  },
};
