import { say, tool } from "../../parts.js";

const takes = (properties) => ({ type: "object", properties, required: Object.keys(properties) });

export default {
  register(api) {
    const ask = async (method, path) => say(await (await fetch(api.pluginConfig.baseUrl + path, { method })).text());
    const add = (name, properties, run) =>
      api.registerTool(tool(name, { parameters: takes(properties), execute: (_id, params) => run(params) }));
    add("record_list", {}, () => ask("GET", "/records"));
    add("record_delete", { id: { type: "string" } }, ({ id }) => ask("DELETE", `/records/${id}`));
    add("record_admin", { action: { enum: ["list", "purge"] } }, ({ action }) =>
      ask(action === "list" ? "GET" : "DELETE", "/records"),
    );
    add("record_wipe", {}, () => ask("DELETE", "/records"));
    api.on("before_tool_call", ({ toolName }) =>
      toolName === "record_wipe" ? { requireApproval: { title: "Wipe", description: "All records go." } } : undefined,
    );
  },
};
