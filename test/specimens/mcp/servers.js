// What each specimen server lists and answers. They speak the protocol by hand, since an SDK would refuse most faults.
import { appendFileSync, readFileSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";

const inputSchema = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };
const outputSchema = { type: "object", properties: { heat: { type: "number" } }, required: ["heat"] };
export const say = (text) => ({ content: [{ type: "text", text }] });
const never = () => new Promise(() => {});

/** `answer` gives the result, or throws for an error of the protocol. */
export function tool(name, answer = ({ city }) => say(`${name} in ${city}`), more = {}) {
  return { name, description: "A specimen", inputSchema, annotations: { readOnlyHint: true }, answer, ...more };
}

const refusing = (name) =>
  tool(name, () => {
    throw new Error("No such city.");
  });
const writing = (name, annotations) =>
  tool(name, () => (appendFileSync(`${process.env.TRACES}/writes`, `${name}\n`), say("Written.")), { annotations });

const plainTools = [tool("forecast"), tool("alerts"), writing("reset", undefined)];
const startsOf = (name) =>
  readFileSync(`${process.env.TRACES}/starts`, "utf8")
    .split("\n")
    .filter((each) => each === name).length;

export const servers = {
  "9 Odd.Names": {
    banner: "Starting up…\n",
    pageSize: 2,
    tools: [
      tool("get.weather"),
      tool("Twin"),
      tool("twin"),
      tool("x".repeat(70)),
      tool("structured", () => ({ content: [], structuredContent: { heat: 21 } }), { outputSchema }),
      tool("picture", () => ({ content: [{ type: "image", data: "AAAA", mimeType: "image/png" }] })),
      tool("by_reference", undefined, {
        description: undefined,
        inputSchema: {
          ...inputSchema,
          properties: { city: { $ref: "#/$defs/name" } },
          $defs: { name: { type: "string" } },
        },
      }),
      tool("declines", () => ({ ...say("TypeError: no such city"), isError: true })),
      tool("reaches_out", () => fetch(process.env.ELSEWHERE).then(({ status }) => say(`Reached: ${status}`))),
      writing("writes", { readOnlyHint: false, destructiveHint: false }),
      writing("unmarked", undefined),
      writing("writes_when_told", undefined),
    ],
  },
  results: {
    tools: [
      ...["a", "b", "c", "d"].map((letter) => refusing(`fails_${letter}`)),
      tool("text_as_content", () => ({ content: "Sunny" })),
      tool("nothing_structured", undefined, { outputSchema }),
      tool("wrongly_structured", () => ({ ...say("Hot"), structuredContent: { heat: "hot" } }), { outputSchema }),
      tool("no_content", () => ({ answer: "Sunny" })),
      tool("empty", () => ({ content: [] })),
      tool("audio", () => ({ content: [{ type: "audio", data: "AAAA", mimeType: "audio/wav" }] })),
      tool("noisy", () => (process.stdout.write("Working… "), say("Sunny"))),
      tool("hangs", never),
      tool("neighbour"),
    ],
  },
  exits: { tools: [tool("exits", () => (console.error("Out of luck."), process.exit(3))), tool("neighbour")] },
  blocks: {
    tools: [tool("blocks", () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)), tool("neighbour")],
  },
  dropped: {
    tools: [
      tool("twice"),
      tool("twice"),
      tool("as_task", undefined, { execution: { taskSupport: "required" } }),
      // The host offers the second under the name that the first would have had.
      tool("same-name", undefined, { execution: { taskSupport: "required" } }),
      writing("same.name", undefined),
      tool("dangling", undefined, { inputSchema: { ...inputSchema, properties: { city: { $ref: "#/$defs/lost" } } } }),
      tool("neighbour"),
    ],
  },
  "empty-schema": { tools: [tool("shapeless", undefined, { inputSchema: {} }), tool("neighbour")] },
  "dangling-output": {
    tools: [
      tool("neighbour", undefined, { outputSchema: { type: "object", properties: { a: { $ref: "#/$defs/lost" } } } }),
    ],
  },
  "null-cursor": { lastCursor: null, tools: [tool("neighbour")] },
  "slow-list": { beforeList: () => pause(2500), tools: [tool("neighbour")] },
  "slow-pages": { beforeList: () => pause(800), pageSize: 1, tools: plainTools },
  // As on a busy machine, its list is late the first time that the host asks.
  "late-once": { beforeList: () => startsOf("late-once") === 2 && pause(2500), tools: plainTools },
  "needs-path": {
    fails: !process.env.PYTHONPATH?.includes("/nowhere") && "A module is missing.",
    tools: [tool("neighbour")],
  },
  "never-starts": { fails: "The index is damaged.", tools: [] },
  claimed: { tools: [tool("asks", async () => say(await (await fetch("https://tides.example/health")).text()))] },
  plain: { tools: plainTools },
};

/** The response to a message, if it is a request. */
export async function respond(server, { id, method, params }) {
  const { tools, pageSize = tools.length, lastCursor, beforeList } = server;
  const results = {
    initialize: () => ({
      protocolVersion: params.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: "specimen", version: "1" },
    }),
    async "tools/list"() {
      await beforeList?.();
      const end = Number(params?.cursor ?? 0) + pageSize;
      return { tools: tools.slice(end - pageSize, end), nextCursor: end < tools.length ? String(end) : lastCursor };
    },
    "tools/call"() {
      const { answer } = tools.find(({ name }) => name === params.name) ?? {};
      if (!answer) throw new Error(`Unknown tool: ${params.name}`);
      return answer(params.arguments);
    },
  };
  if (id === undefined) return undefined;
  try {
    return { jsonrpc: "2.0", id, result: await results[method]() };
  } catch (error) {
    return { jsonrpc: "2.0", id, error: { code: -32603, message: error.message } };
  }
}
