import type { Readable } from "node:stream";
import { createQueue } from "./waiting.ts";

/**
 * Hands on the lines of a stream, each once `take` is done with the last, until the stream closes. Node's `readline`
 * also splits at U+2028, which JSON may hold.
 */
export function eachLine(stream: Readable, take: (line: string) => unknown): Promise<unknown> {
  const queue = createQueue();
  let unfinished = "";
  stream.setEncoding("utf8").on("data", (chunk: string) => {
    const [first = "", ...others] = chunk.split("\n");
    const lines = [unfinished + first, ...others];
    unfinished = lines.pop() ?? "";
    for (const line of lines) void queue(async () => take(line.endsWith("\r") ? line.slice(0, -1) : line));
  });
  // Whoever owns the stream knows better why it broke.
  stream.on("error", () => undefined);
  return new Promise((resolve) => stream.once("close", () => resolve(queue(async () => undefined))));
}
