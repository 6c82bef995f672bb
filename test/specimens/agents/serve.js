import { createInterface } from "node:readline";

export const say = (text) => ({ content: [{ type: "text", text }] });
export const takes = (properties) => ({ type: "object", properties, required: Object.keys(properties) });

export const tool = (name, changes = {}) => ({
  name,
  description: `The ${name} specimen`,
  inputSchema: takes({ word: { type: "string" } }),
  annotations: { readOnlyHint: true },
  run: (args) => say(`${name} got ${JSON.stringify(args)}`),
  ...changes,
});

/** Each of `pages` is a list of tools. */
export async function respond(pages, { id, method, params }) {
  const page = Number(params?.cursor ?? 0);
  const methods = {
    initialize: () => ({
      protocolVersion: "2025-06-18",
      capabilities: { tools: {} },
      serverInfo: { name: "specimen", version: "1" },
    }),
    "tools/list": () => ({ tools: pages[page], nextCursor: pages[page + 1] && String(page + 1) }),
    "tools/call": () =>
      pages
        .flat()
        .find(({ name }) => name === params.name)
        ?.run(params.arguments) ?? { ...say("There is no such tool."), isError: true },
  };
  if (id === undefined) return undefined;
  const unknown = { error: { code: -32601, message: "Method not found" } };
  return { jsonrpc: "2.0", id, ...(methods[method] ? { result: await methods[method]() } : unknown) };
}

export function serve(...pages) {
  createInterface({ input: process.stdin }).on("line", (line) => {
    void respond(pages, JSON.parse(line)).then((answer) => answer && console.log(JSON.stringify(answer)));
  });
}
