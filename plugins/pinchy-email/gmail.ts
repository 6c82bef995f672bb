import type { Account } from "./config.ts";

/** Calls a path under `/gmail/v1/users/me`: GET, or POST when a body is given. */
export type Gmail = <Answer>(path: string, body?: object) => Promise<Answer>;

const NEVER_CONNECTED = new Set<unknown>(["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"]);

/** Gmail answered, with a status other than 2xx. */
export class GmailError extends Error {
  readonly status: number;

  constructor(status: number, reason: string) {
    super(`Gmail answered ${status}: ${reason}`);
    this.status = status;
  }
}

export function connectGmail({ baseUrl, accessToken, timeoutMs }: Account, signal?: AbortSignal): Gmail {
  if (!accessToken) {
    throw new Error("pinchy-email is not configured: set accessToken in plugins.entries.pinchy-email.config.");
  }
  // fetch quotes a header value that it rejects, and a proxy's error page may quote the request.
  const redact = (text: string): string => text.replaceAll(accessToken, "[redacted]");

  return async <Answer>(path: string, body?: object): Promise<Answer> => {
    // Only a refusal, or a connection that was never made, shows that a message did not go.
    const caution = body ? " It may still have taken the message: search for it before trying again." : "";
    const deadline = AbortSignal.timeout(timeoutMs);
    try {
      const response = await fetch(`${baseUrl}/gmail/v1/users/me${path}`, {
        headers: { authorization: `Bearer ${accessToken}`, "content-type": "application/json" },
        redirect: "error",
        signal: AbortSignal.any(signal ? [signal, deadline] : [deadline]),
        ...(body && { method: "POST", body: JSON.stringify(body) }),
      });
      if (!response.ok) {
        const reason = sentence(redact(await reasonOf(response)));
        throw new GmailError(response.status, response.status >= 500 ? reason + caution : reason);
      }
      return (await response.json()) as Answer;
    } catch (error) {
      if (error instanceof GmailError) throw error;
      signal?.throwIfAborted();
      if (deadline.aborted) throw new Error(`Gmail timed out after ${timeoutMs} ms.${caution}`);
      const { message, code } = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
      const reason = sentence(redact(message || String(code)));
      throw new Error(`The request to Gmail failed: ${reason}${NEVER_CONNECTED.has(code) ? "" : caution}`);
    }
  };
}

function sentence(text: string): string {
  return text.endsWith(".") ? text : `${text}.`;
}

async function reasonOf(response: Response): Promise<string> {
  // A load balancer in front of the API answers in HTML.
  const answer = (await response.json().catch(() => null)) as { error?: { message?: string } } | null;
  return answer?.error?.message ?? response.statusText;
}
