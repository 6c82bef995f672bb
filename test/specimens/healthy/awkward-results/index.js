import { say, tool } from "../../parts.js";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

export default {
  register(api) {
    const answering = (make) => ({ execute: async (_id, { city }) => make(city) });
    api.registerTool(
      tool(
        "huge_result",
        answering((city) => say(`${city} `.repeat(5_000_000))),
      ),
    );
    api.registerTool(
      tool(
        "binary_result",
        answering((city) => ({ ...say(`${city}\0\ud800`), details: { city, bytes: Buffer.from([0, 255]) } })),
      ),
    );
    api.registerTool(
      tool(
        "image_result",
        answering((city) => ({ content: [{ type: "image", mimeType: "image/png", data: PIXEL }], details: { city } })),
      ),
    );
    api.registerTool(
      tool(
        "floods_log",
        answering((city) => {
          process.stdout.write(`${city}\n`.repeat(200_000));
          return say(city);
        }),
      ),
    );
    api.registerTool(
      tool("recursive_schema", {
        parameters: {
          type: "object",
          properties: { tree: { $ref: "#/$defs/node" } },
          required: ["tree"],
          $defs: {
            node: { type: "object", properties: { children: { type: "array", items: { $ref: "#/$defs/node" } } } },
          },
        },
        execute: async (_id, { tree }) => say(`Tree ${JSON.stringify(tree)}`),
      }),
    );
    api.registerTool(
      tool(
        "speaksMarkup",
        answering((city) => say(`<script>${city}</script> | \u001b[31mred`)),
      ),
    );
  },
};
