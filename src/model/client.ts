import { KitError, messageOf } from "../system/errors.ts";
import { requestJson } from "../system/http.ts";
import type { TurnRecord } from "./script.ts";
import type { ScriptedCall } from "./triggers.ts";

export interface ModelClient {
  register(turnId: string, calls: ScriptedCall[] | undefined, keepsInput?: boolean): Promise<void>;
  take(turnId: string): Promise<TurnRecord>;
  assertAnswers(): Promise<void>;
}

export function connectModel(url: string): ModelClient {
  const ask = async <Answer>(method: string, path: string, body?: unknown): Promise<Answer> => {
    try {
      return await requestJson<Answer>(url + path, { method, body, signal: AbortSignal.timeout(30_000) });
    } catch (error) {
      throw new KitError(`fake-Ollama at ${url} does not answer: ${messageOf(error)}`);
    }
  };
  return {
    register: (turnId, calls, keepsInput) => ask("PUT", `/probe/turns/${turnId}`, { calls, keepsInput }),
    take: (turnId) => ask("DELETE", `/probe/turns/${turnId}`),
    assertAnswers: () => ask("GET", "/api/tags"),
  };
}
