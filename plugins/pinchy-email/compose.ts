import parseAddresses from "nodemailer/lib/addressparser";
import MailComposer from "nodemailer/lib/mail-composer";
import type { Gmail } from "./gmail.ts";
import { getHeaders, headerOf } from "./messages.ts";

export interface Letter {
  to: string[];
  cc?: string[];
  subject: string;
  body: string;
  /** The Gmail id of the message that this one answers. */
  inReplyTo?: string;
}

const QUOTED = /"(?:[^"\\]|\\.)*"/g;
const ADDRESS = String.raw`[^\s<>@,;]+@[^\s<>@,;]+`;
const ONE_MAILBOX = new RegExp(`^(?:${ADDRESS}|[^<>@]*<${ADDRESS}>)$`);

/** The message as `messages.send` and `drafts.create` take it. Gmail adds the sender. */
export async function composeMessage(
  gmail: Gmail,
  { to, cc = [], subject, body, inReplyTo }: Letter,
): Promise<{ raw: string; threadId?: string }> {
  refuseLineBreak("subject", subject);
  for (const recipient of to) checkRecipient("to", recipient);
  for (const recipient of cc) checkRecipient("cc", recipient);

  const { threadId, ...threadHeaders } = inReplyTo ? await threadOf(gmail, inReplyTo) : {};
  const mime = new MailComposer({ to, cc, subject, text: body.replace(/\r?\n/g, "\r\n"), ...threadHeaders });
  return { raw: (await mime.compile().build()).toString("base64url"), threadId };
}

/** Gmail files a reply under its thread only when the thread id and both headers agree. */
async function threadOf(
  gmail: Gmail,
  id: string,
): Promise<{ threadId: string; inReplyTo: string; references: string }> {
  const original = await getHeaders(gmail, id, ["Message-ID", "References"]);
  const inReplyTo = headerOf(original, "Message-ID");
  const references = `${headerOf(original, "References")} ${inReplyTo}`.trim();
  return { threadId: original.threadId, inReplyTo, references };
}

/**
 * The composer silently drops what it cannot read as an address, or takes it for part of a name, and the mail would go
 * out without that person.
 */
function checkRecipient(parameter: string, recipient: string): void {
  refuseLineBreak(parameter, recipient);
  const [first, ...others] = parseAddresses(recipient, { flatten: true });
  if (!ONE_MAILBOX.test(recipient.trim().replace(QUOTED, '""')) || !first?.address || others.length > 0) {
    throw new Error(
      `Each entry of "${parameter}" must be one mail address, as ada@example.com or Ada <ada@example.com>, ` +
        `but one is ${JSON.stringify(recipient)}.`,
    );
  }
}

function refuseLineBreak(parameter: string, value: string): void {
  if (/[\r\n]/.test(value)) throw new Error(`"${parameter}" contains a line break, which a mail header cannot hold.`);
}
