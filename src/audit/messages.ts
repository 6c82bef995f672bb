import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import { jsonIn } from "../system/values.ts";

/** One line each. Base64 keeps U+2028 out of it, where `readline` would split. */
export function send(stream: Writable, message: object): void {
  stream.write(`${Buffer.from(JSON.stringify(message)).toString("base64")}\n`);
}

export function receive(input: Readable, take: (message: never) => void): void {
  createInterface({ input })
    // A process that is killed leaves half a line, or a broken channel. Its ending says more than either.
    .on("line", (line) => take((jsonIn(Buffer.from(line, "base64").toString()) ?? { error: "cut off" }) as never))
    .on("error", () => undefined);
}
