import { randomUUID } from "node:crypto";
import type { Answer, Conversation } from "./conversation.ts";

const usage = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 };

export function openAiModel(id: string): object {
  return { id, object: "model", created: 0, owned_by: "library" };
}

/** Server-sent events if the request says `stream: true`. Arguments are a JSON string. */
export function openAiChat(answer: Answer, { model, stream = false }: Conversation): Response {
  const message =
    "text" in answer
      ? { role: "assistant", content: answer.text }
      : {
          role: "assistant",
          content: null,
          tool_calls: answer.toolCalls.map(({ id, name, args }, index) => ({
            index,
            id,
            type: "function",
            function: { name, arguments: JSON.stringify(args) },
          })),
        };
  const finish_reason = "text" in answer ? "stop" : "tool_calls";
  const head = { id: `chatcmpl-${randomUUID()}`, created: Math.floor(Date.now() / 1000), model };
  if (!stream)
    return Response.json({
      ...head,
      object: "chat.completion",
      choices: [{ index: 0, message, finish_reason }],
      usage,
    });
  const events = [
    { choices: [{ index: 0, delta: message, finish_reason: null }] },
    { choices: [{ index: 0, delta: {}, finish_reason }], usage },
  ].map((chunk) => JSON.stringify({ ...head, object: "chat.completion.chunk", ...chunk }));
  return new Response([...events, "[DONE]"].map((event) => `data: ${event}\n\n`).join(""), {
    headers: { "content-type": "text/event-stream" },
  });
}
