import type { IncomingMessage } from "node:http";
import type { Settings } from "./config.ts";
import { decodePage } from "./decode.ts";
import { guardedGet } from "./guarded-get.ts";

export interface PageRequest {
  url: string;
  offset?: number;
}

export interface Page {
  /** Where the redirects ended. */
  url: string;
  contentType: string;
  text: string;
  nextOffset?: number;
  /** The page goes on beyond what is downloaded, and no offset reaches the rest. */
  truncated: boolean;
}

export const CHARACTERS_PER_CALL = 20_000;
const MAX_BYTES = 2_000_000;
const MAX_REDIRECTS = 5;
const REDIRECT_STATUSES = new Set([301, 302, 303, 307, 308]);
const TEXT_TYPE = /^(text\/|application\/([\w.-]+\+)?(json|xml)\s*(;|$))/i;

export async function fetchPage(
  { allowedPrivateHosts }: Settings,
  { url, offset = 0 }: PageRequest,
  signal: AbortSignal,
): Promise<Page> {
  let target = parseUrl(url);
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response = await guardedGet(target, allowedPrivateHosts, signal);
    try {
      const { location } = response.headers;
      if (!location || !REDIRECT_STATUSES.has(response.statusCode ?? 0))
        return await readPage(target, response, offset);
      target = parseUrl(location, target.href);
    } finally {
      response.destroy();
    }
  }
  throw new Error(`${url} redirects more than ${MAX_REDIRECTS} times.`);
}

function parseUrl(text: string, base?: string): URL {
  if (!URL.canParse(text, base)) throw new Error(`${JSON.stringify(text)} is not a URL such as https://example.com/.`);
  return new URL(text, base);
}

async function readPage({ href }: URL, response: IncomingMessage, offset: number): Promise<Page> {
  const { statusCode = 0, statusMessage = "", headers } = response;
  const { "content-type": contentType = "text/plain", "content-encoding": encoding = "identity" } = headers;
  if (statusCode >= 300) throw new Error(`${href} answered ${statusCode} ${statusMessage}.`);
  if (!TEXT_TYPE.test(contentType)) throw new Error(`${href} is ${contentType}, not text.`);
  if (encoding !== "identity") throw new Error(`${href} came compressed with ${encoding}, which was not asked for.`);

  const bytes = await readUntilOverLimit(response);
  const text = decodePage(bytes.subarray(0, MAX_BYTES), contentType);
  const end = offset + CHARACTERS_PER_CALL;
  return {
    url: href,
    contentType,
    text: text.slice(offset, end),
    ...(end < text.length && { nextOffset: end }),
    truncated: bytes.length > MAX_BYTES,
  };
}

async function readUntilOverLimit(body: AsyncIterable<Buffer>): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > MAX_BYTES) break;
  }
  return Buffer.concat(chunks);
}
