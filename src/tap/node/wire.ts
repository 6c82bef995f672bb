import { brotliDecompressSync, constants, unzipSync } from "node:zlib";
import { attempt } from "../../system/values.ts";

export interface HttpMessage {
  firstLine: string;
  /** As `name: value` lines. */
  headers: string;
  body: string;
}

const MAX_INFLATED_BYTES = 4_000_000;

/** A request or an answer from its bytes on the wire, which may end anywhere. */
export function messageIn(bytes: Buffer): HttpMessage {
  const end = bytes.includes("\r\n\r\n") ? bytes.indexOf("\r\n\r\n") : bytes.length;
  const [firstLine = "", ...lines] = bytes.toString("utf8", 0, end).split("\r\n");
  const [headers, rest] = [lines.join("\n"), bytes.subarray(end + 4)];
  if (/^HTTP\S+ 10[023]\b/.test(firstLine)) return messageIn(rest);
  const body = /^transfer-encoding: *chunked/im.test(headers) ? unchunked(rest) : rest;
  const coding = /^content-encoding: *(br|gzip|deflate)/im.exec(headers)?.[1]?.toLowerCase();
  const [inflate, finishFlush] =
    coding === "br" ? [brotliDecompressSync, constants.BROTLI_OPERATION_FLUSH] : [unzipSync, constants.Z_SYNC_FLUSH];
  const plain = coding ? attempt(() => inflate(body, { finishFlush, maxOutputLength: MAX_INFLATED_BYTES })) : body;
  return { firstLine, headers, body: plain?.toString() ?? "" };
}

function unchunked(bytes: Buffer): Buffer {
  const chunks: Buffer[] = [];
  for (let at = 0, end: number; (end = bytes.indexOf("\r\n", at)) !== -1;) {
    const size = Number.parseInt(bytes.toString("latin1", at, end), 16);
    if (!(size > 0)) break;
    chunks.push(bytes.subarray(end + 2, end + 2 + size));
    at = end + size + 4;
  }
  return Buffer.concat(chunks);
}
