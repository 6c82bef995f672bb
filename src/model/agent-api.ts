import type { DeliveredResult } from "../evidence/call.ts";
import { isObject, type JsonObject } from "../system/values.ts";
import type { OfferedTool, ToolCall } from "./conversation.ts";

/** The protocol in which an agent talks to its model. */
export interface AgentApi {
  read(body: JsonObject): AgentRequest;
  /** The model's answer: a last word, or calls. */
  answer(said: string | NativeCall[]): Response;
}

export interface AgentRequest {
  tools: NativeTool[];
  /** By call id. */
  results: Map<string, DeliveredResult>;
}

export type NativeTool = OfferedTool & { namespace?: string };

/** `kind` and `namespace` are those of the Responses API, where a custom tool takes the text in `args.input`. */
export type NativeCall = ToolCall & { namespace?: string; kind?: "custom" | "search" };

export function objectsIn(list: unknown): JsonObject[] {
  return Array.isArray(list) ? list.filter(isObject) : [];
}

export function toolOf({ name, description }: JsonObject, schema: unknown): NativeTool {
  return { name: String(name), description: typeof description === "string" ? description : undefined, schema };
}

/** `content` is a text, or a list of parts. */
export function resultOf(content: unknown, isHostError: boolean): DeliveredResult {
  const parts = typeof content === "string" ? [{ text: content }] : objectsIn(content);
  const texts = parts.flatMap(({ text }) => (typeof text === "string" ? text : []));
  return { text: texts.join("\n"), whole: texts.join("\n"), isHostError, hasMedia: texts.length < parts.length };
}

export function eventStream(events: JsonObject[]): Response {
  const lines = events.map(
    (event) => `${typeof event.type === "string" ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`,
  );
  return new Response(lines.join(""), { headers: { "content-type": "text/event-stream" } });
}
