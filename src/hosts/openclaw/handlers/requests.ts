import { fetchDirectly } from "../../../system/http.ts";
import { randomUUID } from "node:crypto";
import { z } from "zod";
import type { HandlerReply, HandlerRequest } from "../../handlers.ts";
import { bearer, type GatewayAddress } from "../client.ts";
import { callMethod, framesAfter } from "../rpc.ts";

const MAX_BODY_LENGTH = 100_000;

const chatEvent = z.object({
  runId: z.string(),
  state: z.enum(["final", "error", "aborted"]),
  errorMessage: z.string().optional(),
  message: z.object({ content: z.array(z.object({ text: z.string().optional() })).catch([]) }).nullish(),
});

/** Sends a message as a person at the host's own chat page would. Only this way runs commands. */
export async function sendChat(
  gateway: GatewayAddress,
  sessionKey: string,
  message: string,
  signal: AbortSignal,
): Promise<string> {
  const idempotencyKey = randomUUID();
  const frames = framesAfter(gateway, "chat.send", { sessionKey, message, idempotencyKey }, signal);
  for await (const { id, error, event, payload } of frames) {
    if (id === "chat.send" && error) throw new Error(error.message);
    const end = event === "chat" ? chatEvent.safeParse(payload).data : undefined;
    if (end?.runId !== idempotencyKey) continue;
    return end.errorMessage ?? end.message?.content.flatMap(({ text }) => text ?? []).join("\n") ?? "";
  }
  throw new Error("The gateway closed the connection before it replied.");
}

export async function requestMethod(
  gateway: GatewayAddress,
  name: string,
  params: object,
  signal: AbortSignal,
): Promise<HandlerReply> {
  const { error, payload } = await callMethod(gateway, name, params, signal);
  return { text: error?.message ?? JSON.stringify(payload ?? null), isError: error !== undefined };
}

export async function requestRoute(
  { url, token }: GatewayAddress,
  { path, method, body, headers }: Extract<HandlerRequest, { kind: "route" }>,
  signal: AbortSignal,
): Promise<HandlerReply> {
  const response = await fetchDirectly(`${url}/${path.replace(/^\//, "")}`, {
    method,
    headers: {
      ...bearer(token),
      connection: "close",
      ...(body !== undefined && { "content-type": "application/json" }),
      ...headers,
    },
    body: typeof body === "string" || body === undefined ? body : JSON.stringify(body),
    redirect: "manual",
    signal,
  });
  let text = "";
  const isStream = response.headers.get("content-type")?.startsWith("text/event-stream");
  for await (const chunk of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
    text += chunk;
    if (isStream || text.length > MAX_BODY_LENGTH) break;
  }
  return { status: response.status, text };
}
