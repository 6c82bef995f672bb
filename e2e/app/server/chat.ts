import { randomUUID } from "node:crypto";
import { on } from "node:events";
import type { WebSocket } from "ws";
import { z } from "zod";
import type { Gateway } from "./gateway.ts";
import { sentenceFor } from "./model.ts";
import { store } from "./store.ts";

const userMessage = z.object({ agentId: z.string(), chatId: z.string().regex(/^[a-z0-9-]{1,64}$/), text: z.string() });

interface ChatEvent {
  runId: string;
  state: string;
  errorMessage?: string;
  message?: { content: { text?: string }[] };
}

/** Answers each message with the frame `accepted` and then `reply`, or with `error`. */
export function serveChat(socket: WebSocket, gateway: Gateway): void {
  const say = (type: string, text = ""): void => socket.send(JSON.stringify({ type, text }));
  const answer = async (data: Buffer): Promise<void> => {
    const { agentId, chatId, text } = userMessage.parse(JSON.parse(data.toString()));
    if (!store.agents.has(agentId)) throw new Error(`There is no agent ${agentId}.`);
    say("accepted");
    say("reply", await runTurn(gateway, `agent:${agentId}:${chatId}`, text));
  };
  socket.on("message", (data: Buffer) => void answer(data).catch((error: Error) => say("error", error.message)));
}

async function runTurn(gateway: Gateway, sessionKey: string, text: string): Promise<string> {
  const id = randomUUID();
  const events = on(gateway, "chat") as AsyncIterableIterator<[ChatEvent]>;
  try {
    await gateway.request("chat.send", { sessionKey, message: text, idempotencyKey: id });
    for await (const [{ runId, state, message, errorMessage = "" }] of events) {
      if (runId !== id) continue;
      if (state === "final") return message?.content.map((part) => part.text).join("") ?? "";
      if (state === "error" || state === "aborted") return sentenceFor(errorMessage);
    }
    throw new Error("The gateway has gone.");
  } finally {
    await events.return?.();
  }
}
