import { MIMEType } from "node:util";
import { decodeBuffer } from "encoding-sniffer";

const BYTE_ORDER_MARK_BYTES = 3;

/** Decodes by the byte order mark, else the header's charset, else the page's own declaration, else as UTF-8. */
export function decodePage(bytes: Buffer, contentType: string): string {
  const type = parseType(contentType);
  return decodeBuffer(bytes, {
    transportLayerEncodingLabel: type?.params.get("charset") ?? undefined,
    defaultEncoding: "utf-8",
    maxBytes: Math.max(declaringBytes(bytes, type?.subtype ?? ""), BYTE_ORDER_MARK_BYTES),
  });
}

/** How far into a page its own declaration may stand. Any other text can only be quoting one. */
function declaringBytes(bytes: Buffer, subtype: string): number {
  if (subtype.includes("html")) return bytes.length;
  return subtype.endsWith("xml") ? bytes.indexOf(">") + 1 : 0;
}

function parseType(contentType: string): MIMEType | undefined {
  try {
    return new MIMEType(contentType);
  } catch {
    return undefined;
  }
}
