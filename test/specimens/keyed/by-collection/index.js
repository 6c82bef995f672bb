import { tool } from "../../parts.js";

export default {
  register(api) {
    const settings = api.pluginConfig ?? {};
    const scopes = new Set(settings.scopes);
    const desks = new Map(Object.entries(settings.desks ?? {}));
    const hasAccount = () => Object.entries(settings.accounts ?? {}).some(([, { token }]) => token);

    api.registerTool(() => (scopes.has("forecast:read") ? tool("from_set") : null), { name: "from_set" });
    api.registerTool(() => (desks.get("front") ? tool("from_map") : null), { name: "from_map" });
    api.registerTool(() => (hasAccount() ? tool("from_entries") : null), { name: "from_entries" });
  },
};
