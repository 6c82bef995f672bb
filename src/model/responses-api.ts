import { randomUUID } from "node:crypto";
import type { JsonObject } from "../system/values.ts";
import {
  type AgentApi,
  eventStream,
  type NativeCall,
  type NativeTool,
  objectsIn,
  resultOf,
  toolOf,
} from "./agent-api.ts";

/** OpenAI's Responses API, streamed. It has no mark for a call that failed. */
export const responsesApi: AgentApi = {
  read: ({ tools, input }) => ({
    // Tools also come within the conversation, as a search finds them.
    tools: [tools, ...objectsIn(input).map((item) => item.tools)].flatMap((list) => toolsIn(list)),
    results: new Map(
      objectsIn(input)
        .filter(({ type }) => String(type).endsWith("_output"))
        .map((item) => [String(item.call_id), resultOf(item.output, false)]),
    ),
  }),

  answer(said) {
    const response = { id: `resp_${randomUUID()}` };
    const items =
      typeof said === "string"
        ? [{ type: "message", role: "assistant", content: [{ type: "output_text", text: said }] }]
        : said.map(itemOf);
    return eventStream([
      { type: "response.created", response },
      ...items.map((item) => ({ type: "response.output_item.done", item })),
      { type: "response.completed", response },
    ]);
  },
};

function toolsIn(list: unknown, namespace?: string): NativeTool[] {
  return objectsIn(list).flatMap((tool) =>
    tool.type === "namespace"
      ? toolsIn(tool.tools, String(tool.name))
      : { ...toolOf({ name: tool.type, ...tool }, tool.parameters), namespace },
  );
}

function itemOf({ id: call_id, name, namespace, kind, args }: NativeCall): JsonObject {
  if (kind === "search") return { type: "tool_search_call", call_id, execution: "client", arguments: args };
  return kind === "custom"
    ? { type: "custom_tool_call", call_id, name, namespace, input: args.input }
    : { type: "function_call", call_id, name, namespace, arguments: JSON.stringify(args) };
}
