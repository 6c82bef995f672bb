import type { Answer, Conversation } from "./conversation.ts";

const details = {
  parent_model: "",
  format: "gguf",
  family: "fake",
  families: ["fake"],
  parameter_size: "0B",
  quantization_level: "F16",
};

export function ollamaTags(model: string, capabilities: string[]): object {
  const modified_at = new Date(0).toISOString();
  return { models: [{ name: model, model, modified_at, size: 0, digest: "0".repeat(64), details, capabilities }] };
}

export function ollamaShow(contextLength: number, capabilities: string[]): object {
  return {
    modelfile: "",
    parameters: "",
    template: "",
    details,
    model_info: { "general.architecture": "fake", "fake.context_length": contextLength },
    capabilities,
  };
}

/** NDJSON unless the request says `stream: false`. Arguments are an object. */
export function ollamaChat(answer: Answer, { model, stream = true }: Conversation): Response {
  const message =
    "text" in answer
      ? { role: "assistant", content: answer.text }
      : {
          role: "assistant",
          content: "",
          tool_calls: answer.toolCalls.map(({ id, name, args }, index) => ({
            id,
            function: { index, name, arguments: args },
          })),
        };
  const head = { model, created_at: new Date().toISOString() };
  const end = { done: true, done_reason: "stop", prompt_eval_count: 1, eval_count: 1 };
  if (!stream) return Response.json({ ...head, message, ...end });
  const lines = [
    { ...head, message, done: false },
    { ...head, message: { role: "assistant", content: "" }, ...end },
  ];
  return new Response(lines.map((line) => `${JSON.stringify(line)}\n`).join(""), {
    headers: { "content-type": "application/x-ndjson" },
  });
}
