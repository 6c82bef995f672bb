import PostalMime, { type Address } from "postal-mime";
import type { Gmail } from "./gmail.ts";
import { dateOf, type Message, messagePath, type Summary } from "./messages.ts";

export interface FullMessage extends Omit<Summary, "snippet"> {
  cc: string;
  replyTo: string;
  body: string;
  bodyType: "text/plain" | "text/html";
  truncated: boolean;
  attachments: { filename: string | null; mimeType: string }[];
}

const MAX_BODY_CHARACTERS = 20_000;

export async function readMessage(gmail: Gmail, id: string): Promise<FullMessage> {
  const message = await gmail<Message & { raw: string }>(`${messagePath(id)}?format=raw`);
  const mail = await PostalMime.parse(Buffer.from(message.raw, "base64url"));
  // Some senders put a blank text part beside the HTML.
  const body = mail.text?.trim() ? mail.text : (mail.html ?? "");
  return {
    id: message.id,
    threadId: message.threadId,
    from: formatAddresses(mail.from && [mail.from]),
    to: formatAddresses(mail.to),
    cc: formatAddresses(mail.cc),
    replyTo: formatAddresses(mail.replyTo),
    subject: mail.subject ?? "",
    date: dateOf(message),
    labels: message.labelIds ?? [],
    body: body.slice(0, MAX_BODY_CHARACTERS),
    bodyType: body === mail.html ? "text/html" : "text/plain",
    truncated: body.length > MAX_BODY_CHARACTERS,
    attachments: mail.attachments.map(({ filename, mimeType }) => ({ filename, mimeType })),
  };
}

function formatAddresses(addresses: Address[] = []): string {
  return addresses
    .flatMap((entry) => entry.group ?? [entry])
    .map(({ name, address }) => (name ? `${JSON.stringify(name)} <${address}>` : address))
    .join(", ");
}
