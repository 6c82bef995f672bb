import type { RunContext } from "../session.ts";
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
