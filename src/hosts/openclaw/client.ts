import type { Message, RunContext } from "../session.ts";
import { answers, requestJson } from "../../system/http.ts";
import { RECORDER_PATH, type RecorderActions } from "./recorder/protocol.ts";

export interface GatewayAddress {
  url: string;
  token: string;
}

/** A gateway as one run talks to it. */
export interface GatewayLink extends GatewayAddress {
  /** Such as "OpenClaw 2026.9.6". */
  label: string;
  run: RunContext;
}

const RECORDER_TIMEOUT_MS = 60_000;

/** Ready, and accepting the token. */
export async function isConnected({ url, token }: GatewayAddress): Promise<boolean> {
  return (await answers(`${url}/readyz`)) && answers(`${url}/v1/models`, bearer(token));
}

/** Whether the gateway's main thread is free to answer at all. */
export function isResponsive({ url }: GatewayAddress): Promise<boolean> {
  return answers(`${url}/healthz`, {}, 10_000);
}

/** Runs one agent turn, and gives the assistant's reply. `model` is the gateway's name for the scripted one. */
export async function chat(
  { url, token }: GatewayAddress,
  { agent, conversation, form, text }: Message,
  model: string | undefined,
  signal: AbortSignal,
): Promise<string> {
  if (!model) throw new Error(`The gateway has no scripted model for ${form}.`);
  const { choices } = await requestJson<{ choices: { message: { content: string } }[] }>(`${url}/v1/chat/completions`, {
    headers: {
      ...bearer(token),
      "x-openclaw-session-key": `agent:${agent}:${conversation}`,
      "x-openclaw-model": model,
    },
    body: { model: `openclaw/${agent}`, messages: [{ role: "user", content: text }] },
    signal,
  });
  return choices[0]?.message.content ?? "";
}

export function askRecorder<Action extends keyof RecorderActions>(
  { url, token }: GatewayAddress,
  body: { action: Action } & Parameters<RecorderActions[Action]>[0],
): Promise<Awaited<ReturnType<RecorderActions[Action]>>> {
  return requestJson(url + RECORDER_PATH, {
    headers: bearer(token),
    body,
    signal: AbortSignal.timeout(RECORDER_TIMEOUT_MS),
  });
}

export function bearer(token: string): Record<string, string> {
  return { authorization: `Bearer ${token}` };
}
