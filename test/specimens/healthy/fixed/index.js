// The corrected lines that docs/findings.md shows. There the names lack "fixed_", which keeps them apart in a gateway.
import { say, tool } from "../../parts.js";

export default {
  register(api) {
    api.registerTool(tool("fixed_async_register"));
    api.registerTool(tool("fixed_registered"));
    api.registerTool(tool("fixed_unregistered"));
    api.registerTool(tool("fixed_no_execute", { execute: (_id, { city }) => say(`Sunny in ${city}`) }));
    api.registerTool(tool("weather_status"));
    api.registerTool(tool("dotted_name"));
    api.registerTool(() => tool("fixed_factory_async"), { name: "fixed_factory_async" });
    api.registerTool(tool("fixed_takes_first", { execute: async (_id, { city }) => say(`Sunny in ${city}`) }));
    api.registerTool(tool("fixed_not_a_function", { execute: async (_id, { city }) => say(city.toUpperCase()) }));
    api.registerTool(
      tool("fixed_returns_string", {
        execute: async (_id, { city }) => ({ content: [{ type: "text", text: `Sunny in ${city}` }] }),
      }),
    );
    api.registerTool(
      tool("fixed_never_settles", { execute: (_id, { city }) => new Promise((resolve) => resolve(say(city))) }),
    );
    api.registerTool(tool("fixed_exits_in_call", { execute: () => Promise.reject(new Error("The index is corrupt")) }));
    api.registerTool(
      tool("fixed_flags_quietly", {
        execute: async (_id, { city }) => ({ ...say(`No such place: ${city}`), details: { status: "error" } }),
      }),
    );

    const parameters = {
      type: "object",
      properties: { city: { type: "string" } },
      required: ["city"],
    };
    api.registerTool(tool("fixed_leaves_unread", { parameters }));
    api.registerTool(
      tool("fixed_reads_undeclared", {
        parameters: { ...parameters, properties: { city: { type: "string" }, units: { type: "string" } } },
        execute: async (_id, { city, units = "C" }) => say(`20 ${units} in ${city}`),
      }),
    );
  },
};
