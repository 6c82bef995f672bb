import { type Context, Hono } from "hono";
import { z } from "zod";
import type { ModelApi } from "../evidence/forms.ts";
import { type Address, listen, type RunningServer } from "../system/http.ts";
import { jsonIn } from "../system/values.ts";
import { chatRequest } from "./conversation.ts";
import { ollamaChat, ollamaShow, ollamaTags } from "./ollama-api.ts";
import { openAiChat, openAiModels } from "./openai-api.ts";
import { Script, type ScriptOptions } from "./script.ts";
import { scriptedCall } from "./triggers.ts";

export const MODEL_NAME = "fake";
/** So large that no host compacts a turn of many calls. */
export const CONTEXT_LENGTH = 2_000_000;

const turnScript = z.object({ calls: z.array(scriptedCall).optional(), keepsInput: z.boolean().optional() });

export function serveModel(options: ScriptOptions, address?: Address): Promise<RunningServer> {
  const script = new Script(options);
  const chat = async (c: Context, api: ModelApi): Promise<Response> => {
    const request = chatRequest.safeParse(jsonIn(await c.req.text()));
    if (request.success)
      return (api === "ollama" ? ollamaChat : openAiChat)(script.answer(request.data, api), request.data);
    const message = `This is not a chat request: ${z.prettifyError(request.error)}`;
    return c.json({ error: api === "ollama" ? message : { message, type: "invalid_request_error" } }, 400);
  };

  const app = new Hono()
    .get("/", (c) => c.text("Ollama is running"))
    .get("/api/tags", (c) => c.json(ollamaTags(MODEL_NAME)))
    .post("/api/show", (c) => c.json(ollamaShow(CONTEXT_LENGTH)))
    .post("/api/chat", (c) => chat(c, "ollama"))
    .get("/v1/models", (c) => c.json(openAiModels(MODEL_NAME)))
    .post("/v1/chat/completions", (c) => chat(c, "openai"))
    .get("/probe/requests", (c) => c.json(script.requests))
    .put("/probe/turns/:id", async (c) => {
      const given = turnScript.safeParse(jsonIn(await c.req.text()));
      if (!given.success) return c.json({ error: z.prettifyError(given.error) }, 400);
      script.register(c.req.param("id"), given.data.calls, given.data.keepsInput);
      return c.json({});
    })
    .delete("/probe/turns/:id", (c) => {
      const record = script.take(c.req.param("id"));
      return record ? c.json(record) : c.json({ error: "no such turn is registered; was the model restarted?" }, 404);
    });
  return listen(app, address);
}
