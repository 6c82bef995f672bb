import { randomUUID } from "node:crypto";
import { type AgentApi, eventStream, objectsIn, resultOf, toolOf } from "./agent-api.ts";

const usage = { input_tokens: 1, output_tokens: 1 };

/** Anthropic's Messages API, streamed. */
export const anthropicApi: AgentApi = {
  read: ({ tools, messages }) => ({
    tools: objectsIn(tools).map((tool) => toolOf(tool, tool.input_schema)),
    results: new Map(
      objectsIn(messages)
        .flatMap(({ content }) => objectsIn(content))
        .filter(({ type }) => type === "tool_result")
        .map((part) => [String(part.tool_use_id), resultOf(part.content, part.is_error === true)]),
    ),
  }),

  answer(said) {
    const blocks =
      typeof said === "string"
        ? [{ start: { type: "text", text: "" }, delta: { type: "text_delta", text: said } }]
        : said.map(({ id, name, args }) => ({
            start: { type: "tool_use", id, name, input: {} },
            delta: { type: "input_json_delta", partial_json: JSON.stringify(args) },
          }));
    const message = { id: `msg_${randomUUID()}`, type: "message", role: "assistant", content: [], usage };
    return eventStream([
      { type: "message_start", message },
      ...blocks.flatMap(({ start, delta }, index) => [
        { type: "content_block_start", index, content_block: start },
        { type: "content_block_delta", index, delta },
        { type: "content_block_stop", index },
      ]),
      { type: "message_delta", delta: { stop_reason: typeof said === "string" ? "end_turn" : "tool_use" }, usage },
      { type: "message_stop" },
    ]);
  },
};
