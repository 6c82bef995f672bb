// The MCP server with the known-good tool. An agent starts it, and it loads no library so as to start at once.
import { createInterface } from "node:readline";

const tool = {
  name: "echo",
  description: "Answers with its arguments.",
  inputSchema: { type: "object", properties: { echo: { type: "string" } } },
};

createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line) as { id?: unknown; method: string; params?: Record<string, unknown> };
  const serverInfo = { name: "dispatch-probe", version: "1" };
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo },
    "tools/list": { tools: [tool] },
    "tools/call": { content: [{ type: "text", text: JSON.stringify(params?.arguments) }] },
  }[method];
  const answer = result ? { result } : { error: { code: -32601, message: "Method not found" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
});
