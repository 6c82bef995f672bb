import type { HttpBindings } from "@hono/node-server";
import { type Context, Hono } from "hono";
import { z } from "zod";
import type { ModelApi } from "../evidence/forms.ts";
import type { ModelLooks } from "../settings/app.ts";
import { type Address, listen, type RunningServer } from "../system/http.ts";
import { jsonIn } from "../system/values.ts";
import { chatRequest } from "./conversation.ts";
import { modelError, withFault } from "./faults.ts";
import { ollamaChat, ollamaShow, ollamaTags } from "./ollama-api.ts";
import { openAiChat, openAiModel } from "./openai-api.ts";
import { Script, type ScriptOptions, turnScript } from "./script.ts";

export const MODEL_NAME = "fake";
/** So large that no host compacts a turn of many calls. */
export const CONTEXT_LENGTH = 2_000_000;
/** A client may ask for it to learn whether Ollama has tools, or lists capabilities. */
const OLLAMA_VERSION = "0.12.0";

export function serveModel(options: ScriptOptions & { model?: ModelLooks }, address?: Address): Promise<RunningServer> {
  const { name = MODEL_NAME, capabilities = ["completion", "tools"] } = options.model ?? {};
  const script = new Script(options);
  const chat = async (c: Context, api: ModelApi): Promise<Response> => {
    const request = chatRequest.safeParse(jsonIn(await c.req.text()));
    if (!request.success) return modelError(api, 400, `This is not a chat request: ${z.prettifyError(request.error)}`);
    const answer = script.answer(request.data, api);
    const usual = (api === "ollama" ? ollamaChat : openAiChat)(answer, request.data);
    const fault = "text" in answer && answer.fault;
    return fault ? withFault(fault, api, usual, (c.env as HttpBindings).outgoing) : usual;
  };
  const ofTurn = (c: Context, known: object | undefined): Response =>
    known ? c.json(known) : c.json({ error: "no such turn is registered; was the model restarted?" }, 404);

  const app = new Hono()
    .get("/", (c) => c.text("Ollama is running"))
    .get("/api/version", (c) => c.json({ version: OLLAMA_VERSION }))
    .on("GET", ["/api/tags", "/api/ps"], (c) => c.json(ollamaTags(name, capabilities)))
    .post("/api/show", (c) => c.json(ollamaShow(CONTEXT_LENGTH, capabilities)))
    .post("/api/chat", (c) => chat(c, "ollama"))
    .get("/v1/models", (c) => c.json({ object: "list", data: [openAiModel(name)] }))
    .get("/v1/models/:id{.+}", (c) =>
      c.req.param("id") === name ? c.json(openAiModel(name)) : modelError("openai", 404, `The only model is ${name}.`),
    )
    .post("/v1/chat/completions", (c) => chat(c, "openai"))
    .get("/probe/requests", (c) => c.json(script.requests))
    .put("/probe/turns/:id", async (c) => {
      const given = turnScript.safeParse(jsonIn(await c.req.text()));
      if (!given.success) return c.json({ error: z.prettifyError(given.error) }, 400);
      script.register(c.req.param("id"), given.data);
      return c.json({});
    })
    .get("/probe/turns/:id", (c) => ofTurn(c, script.progress(c.req.param("id"))))
    .delete("/probe/turns/:id", (c) => ofTurn(c, script.take(c.req.param("id"))));
  return listen(app, address);
}
