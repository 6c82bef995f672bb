import { KitError, messageOf } from "../system/errors.ts";
import { requestJson } from "../system/http.ts";
import type { TurnProgress, TurnRecord, TurnScript } from "./script.ts";

export interface ModelClient {
  register(turnId: string, script: TurnScript): Promise<void>;
  progress(turnId: string): Promise<TurnProgress>;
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
    register: (turnId, script) => ask("PUT", `/probe/turns/${turnId}`, script),
    progress: (turnId) => ask("GET", `/probe/turns/${turnId}`),
    take: (turnId) => ask("DELETE", `/probe/turns/${turnId}`),
    assertAnswers: () => ask("GET", "/api/tags"),
  };
}
