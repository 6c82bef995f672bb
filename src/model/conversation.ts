import { z } from "zod";
import { isObject, jsonIn, type JsonObject } from "../system/values.ts";
import type { ModelFault } from "./faults.ts";

export interface ToolCall {
  id: string;
  name: string;
  args: JsonObject;
}

export type Message = z.output<typeof message>;
export type OfferedTool = z.output<typeof offeredTool>;
export type Conversation = z.output<typeof chatRequest>;
export type Answer = { text: string; fault?: ModelFault } | { toolCalls: ToolCall[] };

const content = z
  .union([z.string(), z.array(z.looseObject({ text: z.string().optional() }))])
  .nullish()
  .transform((value) => (Array.isArray(value) ? value.flatMap((part) => part.text ?? []).join("\n") : (value ?? "")));

const toolCall = z
  .object({ id: z.string().optional(), function: z.object({ name: z.string(), arguments: z.unknown().optional() }) })
  .transform(({ id, function: { name, arguments: given } }) => {
    const args = typeof given === "string" ? jsonIn(given) : given;
    return { id, name, args: isObject(args) ? args : {} };
  });

const message = z
  .object({
    role: z.string(),
    content,
    tool_calls: z.array(toolCall).nullish(),
    tool_call_id: z.string().nullish(),
    tool_name: z.string().nullish(),
  })
  .transform((given) => ({
    role: given.role,
    text: given.content,
    toolCalls: given.tool_calls ?? [],
    /** The call that a tool message answers, where the API says so. */
    answers: given.tool_call_id ?? undefined,
    /** The tool that a tool message comes from, where the API says so. */
    from: given.tool_name ?? undefined,
  }));

const offeredTool = z
  .object({
    function: z.object({
      name: z.string(),
      description: z.string().optional().catch(undefined),
      parameters: z.unknown().optional(),
    }),
  })
  .transform(({ function: { name, description, parameters } }) => ({ name, description, schema: parameters }));

/** The two APIs' requests differ only in details that this accepts either way. */
export const chatRequest = z
  .object({
    model: z.string(),
    stream: z.boolean().nullish(),
    messages: z.array(message),
    tools: z.array(offeredTool).nullish(),
  })
  .transform((given) => ({ ...given, stream: given.stream ?? undefined, tools: given.tools ?? [] }));
