import type { AnyAgentTool } from "openclaw/plugin-sdk/core";
import type { Client, Odoo } from "./client.ts";

export interface OdooTool<Params> {
  name: string;
  label: string;
  description: string;
  properties: Record<string, object>;
  required: string[];
  /** The host grades a call by the answer's `status`, `ok`, `success` and `error`, so Odoo's data stays under a key. */
  run(odoo: Odoo, params: Params): Promise<object>;
}

export function toAgentTool(tool: OdooTool<unknown>, client: Client): AnyAgentTool {
  const { name, label, description, properties, required } = tool;
  return {
    name,
    label,
    description,
    parameters: { type: "object", properties, required, additionalProperties: false },
    async execute(_callId, params, signal) {
      // For Gemini the host drops `additionalProperties`, and would let any parameter through.
      const unknown = Object.keys(params as object).find((key) => !Object.hasOwn(properties, key));
      if (unknown !== undefined) throw new Error(`${name} has no parameter "${unknown}". Nothing was done.`);
      const answer = await tool.run(await client.connect(signal), params);
      return { content: [{ type: "text", text: JSON.stringify(answer) }], details: answer };
    },
  };
}
