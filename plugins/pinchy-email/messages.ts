import { decodeHTML } from "entities";
import { type Gmail, GmailError } from "./gmail.ts";

export interface MessageIds {
  id: string;
  threadId: string;
}

export interface Message extends MessageIds {
  labelIds?: string[];
  /** Escaped for HTML. */
  snippet?: string;
  /** Milliseconds since the epoch, as a string. */
  internalDate: string;
  payload?: { headers?: { name: string; value: string }[] };
}

export interface Summary extends MessageIds {
  from: string;
  to: string;
  subject: string;
  date: string;
  labels: string[];
  snippet: string;
}

export interface Listing {
  label?: string;
  query?: string;
  limit?: number;
  pageToken?: string;
}

export const DEFAULT_LIMIT = 10;
// Gmail answers 429 when one user has too many requests under way, and does not publish the number.
const REQUESTS_AT_ONCE = 5;

export async function listMessages(
  gmail: Gmail,
  { label, query, limit = DEFAULT_LIMIT, pageToken }: Listing,
): Promise<{ messages: Summary[]; nextPageToken?: string }> {
  const search = new URLSearchParams({ maxResults: String(limit) });
  if (label) search.set("labelIds", label);
  if (query) search.set("q", query);
  if (pageToken) search.set("pageToken", pageToken);
  // The list holds ids only, and has no `messages` key when it is empty.
  const { messages = [], nextPageToken } = await gmail<{ messages?: MessageIds[]; nextPageToken?: string }>(
    `/messages?${search.toString()}`,
  );
  const summaries: (Summary | null)[] = [];
  for (let start = 0; start < messages.length; start += REQUESTS_AT_ONCE) {
    const batch = messages.slice(start, start + REQUESTS_AT_ONCE);
    summaries.push(...(await Promise.all(batch.map(({ id }) => summarize(gmail, id)))));
  }
  return { messages: summaries.filter((summary) => summary !== null), ...(nextPageToken && { nextPageToken }) };
}

export function getHeaders(gmail: Gmail, id: string, names: string[]): Promise<Message> {
  const wanted = names.map((name) => `&metadataHeaders=${name}`).join("");
  return gmail(`${messagePath(id)}?format=metadata${wanted}`);
}

export function headerOf(message: Message, name: string): string {
  return message.payload?.headers?.find((header) => header.name.toLowerCase() === name.toLowerCase())?.value ?? "";
}

export function dateOf(message: Message): string {
  return new Date(Number(message.internalDate)).toISOString();
}

export function messagePath(id: string): string {
  if (!/^[\w-]+$/.test(id)) {
    throw new Error(`${JSON.stringify(id)} is not a Gmail message id. Use an id from email_list or email_search.`);
  }
  return `/messages/${id}`;
}

/** Null for a message that was deleted after it was listed. */
async function summarize(gmail: Gmail, id: string): Promise<Summary | null> {
  try {
    const message = await getHeaders(gmail, id, ["From", "To", "Subject"]);
    return {
      id,
      threadId: message.threadId,
      from: headerOf(message, "From"),
      to: headerOf(message, "To"),
      subject: headerOf(message, "Subject"),
      date: dateOf(message),
      labels: message.labelIds ?? [],
      snippet: decodeHTML(message.snippet ?? ""),
    };
  } catch (error) {
    if (error instanceof GmailError && error.status === 404) return null;
    throw error;
  }
}
