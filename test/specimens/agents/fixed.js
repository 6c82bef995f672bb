import { say, serve, takes, tool } from "./serve.js";

const entry = (word) => `The entry for ${word} reads: freshwater`;
const days = { type: "integer", maximum: 14, description: "At most 14." };

serve([
  tool("forecast", { inputSchema: takes({ days }) }),
  tool("define", { run: ({ word }) => ({ ...say(entry(word)), structuredContent: { entry: entry(word) } }) }),
  tool("notes.search.v2", { description: undefined }),
  tool("notes_search_v3", { description: undefined }),
]);
