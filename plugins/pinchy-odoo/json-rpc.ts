import type { Settings } from "./settings.ts";

export interface RpcCall {
  service: "common" | "object";
  method: string;
  args: unknown[];
  /** Whether the call can change data, so that repeating it could do harm. */
  changes?: boolean;
}

interface RpcReply {
  result?: unknown;
  error?: { message?: string; data?: { name?: string; message?: string } };
}

const NEVER_CONNECTED = new Set<unknown>(["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"]);

/** Sends one call. Whatever goes wrong becomes an Error that holds no credential. */
export async function callRpc<Result>(settings: Settings, call: RpcCall, signal?: AbortSignal): Promise<Result> {
  const { response, body } = await post(settings, call, signal);
  if (response.status >= 500) throw unknownOutcome(call, `Odoo answered HTTP ${response.status}.`);
  if (!response.ok) throw new Error(`Odoo answered HTTP ${response.status}.${adviceFor(response)}`);

  const reply = parseReply(body);
  // Odoo reports its own errors with HTTP 200. Their `debug` is a traceback, which is of no use to a model.
  if (reply?.error) {
    const { name = "an error", message = reply.error.message ?? "" } = reply.error.data ?? {};
    throw new Error(`Odoo raised ${name}: ${message}`.replaceAll(settings.apiKey, "[redacted]"));
  }
  if (reply?.result === undefined)
    throw unknownOutcome(call, "The answer is not Odoo's JSON-RPC. Check the baseUrl setting.");
  return reply.result as Result;
}

async function post(
  { baseUrl, timeoutMs }: Settings,
  call: RpcCall,
  signal?: AbortSignal,
): Promise<{ response: Response; body: string }> {
  const { service, method, args } = call;
  const deadline = AbortSignal.timeout(timeoutMs);
  try {
    const response = await fetch(`${baseUrl.replace(/\/+$/, "")}/jsonrpc`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ jsonrpc: "2.0", method: "call", id: 1, params: { service, method, args } }),
      // The key is in the body, which a redirect would carry to another host.
      redirect: "manual",
      signal: signal ? AbortSignal.any([signal, deadline]) : deadline,
    });
    return { response, body: await response.text() };
  } catch (error) {
    signal?.throwIfAborted();
    if (deadline.aborted) throw unknownOutcome(call, `The request to Odoo timed out after ${timeoutMs} ms.`);
    // Only the code is passed on: fetch's messages quote the URL, which may hold a password.
    const code = (error as { cause?: { code?: string } }).cause?.code;
    if (NEVER_CONNECTED.has(code)) throw new Error(`Could not reach Odoo (${code}). Check the baseUrl setting.`);
    throw unknownOutcome(call, `The request to Odoo failed (${code ?? "check the baseUrl setting"}).`);
  }
}

/** Only a refusal, or a connection that was never made, shows that a change did not happen. */
function unknownOutcome({ changes }: RpcCall, what: string): Error {
  return new Error(changes ? `${what} The change may still have been applied: look before trying again.` : what);
}

function adviceFor({ status, headers }: Response): string {
  if (status === 429) return " Too many requests: wait before trying again.";
  if (status === 404 || headers.has("location")) return " Check the baseUrl setting; redirects are not followed.";
  return "";
}

function parseReply(body: string): RpcReply | null {
  try {
    return JSON.parse(body) as RpcReply | null;
  } catch {
    return null;
  }
}
