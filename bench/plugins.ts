import { join } from "node:path";
import { writeJson, writeWhole } from "../src/system/files.ts";

/** Writes healthy plugins `p0`, `p1`, … into `folder`, whose tools are named like `p0_t0`. Gives their folders. */
export function writePlugins(folder: string, plugins: number, toolsEach: number): string[] {
  return Array.from({ length: plugins }, (_, index) => {
    const id = `p${index}`;
    const root = join(folder, id);
    const tools = Array.from({ length: toolsEach }, (__, tool) => `${id}_t${tool}`);
    writeJson(join(root, "openclaw.plugin.json"), { id, configSchema: { type: "object" }, contracts: { tools } });
    writeJson(join(root, "package.json"), {
      name: id,
      version: "1.0.0",
      type: "module",
      openclaw: { extensions: ["./index.js"] },
    });
    writeWhole(join(root, "index.js"), codeOf(tools));
    return root;
  });
}

function codeOf(tools: string[]): string {
  return `export default function register(api) {
  for (const name of ${JSON.stringify(tools)}) {
    api.registerTool({
      name,
      label: name,
      description: "Looks a city up.",
      parameters: {
        type: "object",
        properties: { city: { type: "string" }, days: { type: "integer", minimum: 1, maximum: 7 } },
        required: ["city"],
      },
      async execute(_callId, { city, days = 1 }) {
        const details = { name, city, days };
        return { content: [{ type: "text", text: JSON.stringify(details) }], details };
      },
    });
  }
}
`;
}
