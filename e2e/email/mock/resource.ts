import { escapeUTF8 } from "entities";
import { decodeWords } from "postal-mime";
import type { StoredMessage } from "./mailbox.ts";

export const FORMATS = ["minimal", "metadata", "full", "raw"] as const;

/** A message as `messages.get` shows it. `full` is right only for a message of one part. */
export function messageResource(
  { id, threadId, labelIds, historyId, receivedAtMs, raw, mail }: StoredMessage,
  format: (typeof FORMATS)[number],
  metadataHeaders?: string[],
): object {
  const minimal = {
    id,
    threadId,
    ...(labelIds.length > 0 && { labelIds }),
    // Gmail escapes a snippet for HTML, with a number for the apostrophe.
    snippet: escapeUTF8((mail.text ?? "").replace(/\s+/g, " ").trim().slice(0, 200)).replaceAll("&apos;", "&#39;"),
    sizeEstimate: raw.length,
    historyId: String(historyId),
    internalDate: String(receivedAtMs),
  };
  const headers = mail.headers.map(({ originalKey, value }) => ({ name: originalKey, value: decodeWords(value) }));
  const mimeType = mimeTypeOf({ mail });
  switch (format) {
    case "minimal":
      return minimal;
    case "raw":
      return { ...minimal, raw: raw.toString("base64url") };
    case "metadata": {
      const wanted = metadataHeaders?.map((name) => name.toLowerCase());
      const shown = headers.filter(({ name }) => wanted?.includes(name.toLowerCase()) ?? true);
      return { ...minimal, payload: { mimeType, headers: shown } };
    }
    case "full": {
      const content = Buffer.from(mail.text ?? mail.html ?? "");
      const body = { size: content.length, data: content.toString("base64url") };
      return { ...minimal, payload: { partId: "", mimeType, filename: "", headers, body } };
    }
  }
}

export function mimeTypeOf({ mail }: Pick<StoredMessage, "mail">): string {
  return mail.headers.find(({ key }) => key === "content-type")?.value.split(";")[0] ?? "text/plain";
}
