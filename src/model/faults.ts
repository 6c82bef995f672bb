import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { z } from "zod";
import type { ModelApi } from "../evidence/forms.ts";

const DISABLES_KEY = "on 401 to 403, OpenClaw disables the model's key for minutes, which would fail later probes";

export const modelFault = z.strictObject({
  kind: z.enum(["error", "rate-limit", "stall", "broken-stream"]),
  /** Of an error. Default: 500. */
  status: z
    .int()
    .min(400)
    .max(599)
    .refine((status) => status < 401 || status > 403, DISABLES_KEY)
    .optional(),
  /** How long a stall lasts, by default for ever; or what a rate limit gives as `Retry-After`. */
  seconds: z.int().min(0).max(3600).optional(),
  /** How many requests meet the fault before the model answers. Default: all. */
  times: z.int().positive().optional(),
});

export type ModelFault = z.output<typeof modelFault>;

/** Each API has its own shape for an error. */
export function modelError(api: ModelApi, status: number, message: string, headers = {}): Response {
  const type = status === 429 ? "rate_limit_error" : status < 500 ? "invalid_request_error" : "api_error";
  return Response.json({ error: api === "ollama" ? message : { message, type } }, { status, headers });
}

/** What a client gets in place of the `usual` answer. */
export async function withFault(
  { kind, status = 500, seconds }: ModelFault,
  api: ModelApi,
  usual: Response,
  outgoing: ServerResponse,
): Promise<Response> {
  if (kind === "error") return modelError(api, status, "The scripted model has failed, as a probe asked.");
  if (kind === "rate-limit")
    return modelError(api, 429, "Rate limit reached.", seconds === undefined ? {} : { "retry-after": String(seconds) });
  if (kind === "stall") {
    const signal = seconds === undefined ? undefined : AbortSignal.timeout(seconds * 1000);
    await once(outgoing, "close", { signal }).catch(() => undefined);
    return usual;
  }
  const whole = await usual.text();
  const start = /^.*\n+/.exec(whole)?.[0] ?? whole.slice(0, whole.length / 2);
  outgoing.writeHead(200, Object.fromEntries(usual.headers)).write(start, () => outgoing.destroy());
  return RESPONSE_ALREADY_SENT;
}
