import { say, serve, takes, tool } from "./serve.js";

const entry = (word) => `The entry for ${word} reads: freshwater`;
const days = { type: "integer", maximum: 14 };

serve(
  [
    tool("plain"),
    tool("item.get"),
    tool("item_get"),
    tool("forecast", { inputSchema: takes({ days }) }),
    tool("labels", { inputSchema: { type: "object", properties: {}, additionalProperties: { type: "string" } } }),
    tool("define", { run: ({ word }) => ({ ...say(entry(word)), structuredContent: { source: "glossary" } }) }),
    tool("total", { run: ({ word }) => ({ content: [], structuredContent: { word, total: 4242 } }) }),
    tool("history", { run: () => say("one more line of history\n".repeat(20_000)) }),
    tool("exits", { run: () => process.exit(3) }),
    tool("after_exit"),
  ],
  [tool("second_page")],
);
