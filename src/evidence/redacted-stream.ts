import { isUtf8 } from "node:buffer";
import { stripVTControlCharacters } from "node:util";
import { redactText, type Secrets } from "./secrets.ts";

const secretsByStream = new WeakMap<NodeJS.WriteStream, Secrets>();

/** From now on, whoever writes to the stream writes none of these secrets. */
export function redactStream(stream: NodeJS.WriteStream, secrets: Secrets): void {
  const isWrapped = secretsByStream.has(stream);
  secretsByStream.set(stream, secrets);
  if (isWrapped) return;
  const write = stream.write.bind(stream) as (...args: unknown[]) => boolean;
  stream.write = (chunk: string | Uint8Array, ...rest: unknown[]) => {
    const current = secretsByStream.get(stream) ?? secrets;
    return write(typeof chunk === "string" ? redactStyled(chunk, current) : redactBytes(chunk, current), ...rest);
  };
}

/** A diff changes colour in the middle of a value, so a text with a secret loses its colours. */
export function redactStyled(text: string, secrets: Secrets): string {
  const plain = stripVTControlCharacters(text);
  const redacted = redactText(plain, secrets);
  // What was taken for an escape may have held one too, as a link does.
  return redacted !== plain || plain === text ? redacted : redactText(text, secrets);
}

/** What is not text, such as a screenshot, stays as it is. */
export function redactBytes(bytes: Uint8Array, secrets: Secrets): Buffer {
  const buffer = Buffer.from(bytes);
  return isUtf8(buffer) ? Buffer.from(redactStyled(buffer.toString(), secrets)) : buffer;
}
