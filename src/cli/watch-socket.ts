// How `call` reaches the `check --watch` of its folder. The code under test cannot: it may open no Unix socket.
import { once } from "node:events";
import { lstatSync, mkdirSync, realpathSync, rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { json } from "node:stream/consumers";
import type { CallAnswer, CallOrder } from "../check/one-call.ts";
import { digestOf } from "../system/digest.ts";

/** `answer` gives nothing where the watch cannot serve an order. */
export async function serveCalls(answer: (order: CallOrder) => Promise<CallAnswer | undefined>): Promise<void> {
  const path = socketPath();
  if (!path) return;
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    const chunks: Buffer[] = [];
    const reply = async (): Promise<unknown> => answer(JSON.parse(Buffer.concat(chunks).toString()) as CallOrder);
    socket.on("error", () => undefined).on("data", (chunk) => chunks.push(chunk));
    socket.once(
      "end",
      () =>
        void reply().then(
          (given) => socket.end(JSON.stringify(given ?? null)),
          () => socket.destroy(),
        ),
    );
  });
  rmSync(path, { force: true });
  // A path that is too long for a socket only means that `call` starts a host of its own.
  await once(server.listen(path).unref(), "listening").catch(() => undefined);
}

/** Nothing if no watch is there, or it cannot serve the order. */
export async function askWatch(order: CallOrder): Promise<CallAnswer | undefined> {
  const path = socketPath();
  return path
    ? (((await json(connect(path).end(JSON.stringify(order))).catch(() => null)) as CallAnswer) ?? undefined)
    : undefined;
}

/** In a folder that no other user can enter, or nowhere. */
function socketPath(): string | undefined {
  const path = join(tmpdir(), `dispatch-watch-${process.getuid?.()}`, digestOf(realpathSync(".")).slice(0, 16));
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const { uid, mode } = lstatSync(dirname(path));
  return uid === process.getuid?.() && (mode & 0o077) === 0 ? path : undefined;
}
