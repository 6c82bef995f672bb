import { say, tool } from "../../parts.js";

export default {
  register(api) {
    const taking = (value) => ({
      parameters: { type: "object", properties: { value } },
      execute: (_id, params) => say(JSON.stringify(params)),
    });
    api.registerTool(tool("dotted.name"));
    api.registerTool(tool("unknown_type", taking({ type: "text" })));
    const needing = (value) => ({ ...taking(value), parameters: { ...taking(value).parameters, required: ["value"] } });
    api.registerTool(tool("tuple_items", needing({ type: "array", items: [{ type: "number" }, { type: "string" }] })));
    api.registerTool(tool("no_value_fits", needing({ type: "integer", minimum: 5, maximum: 1 })));
    api.registerTool(tool("limit_as_text", taking({ type: "string", maxLength: "20" })));
    api.registerTool(tool("broken_pattern", taking({ type: "string", pattern: "(" })));
    api.registerTool(tool("no_items", taking({ type: "array" })));
  },
};
