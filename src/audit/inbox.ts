// How the recorder of the kit's own gateway hands its entries over: one to a connection, which ends once it is taken.
// This is no HTTP, whose timers a tool that blocks the gateway's main thread would run out.
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { json } from "node:stream/consumers";
import { z } from "zod";

const entrySchema = z.object({
  runId: z.string(),
  callId: z.string(),
  tool: z.string(),
  hook: z.enum(["before", "after"]),
  /** How the call ended, once it has. */
  ending: z
    .object({
      turnId: z.string(),
      agent: z.string().nullable(),
      plugin: z.string().nullable(),
      outcome: z.enum(["success", "failure"]),
      durationMs: z.int32().nullable(),
      arguments: z.unknown(),
      error: z.string().nullable(),
    })
    .optional(),
});

/** What one firing of a hook adds. It may still hold secrets. */
export type Entry = z.output<typeof entrySchema>;

/** Code under test can reach it too, so it answers nothing, and drops whatever is no entry. */
export async function openInbox(take: (entry: Entry) => void): Promise<{ address: string; close(): void }> {
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    void json(socket.unref())
      .then((sent) => take(entrySchema.parse(sent)))
      .catch(() => undefined)
      .finally(() => socket.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { address: `127.0.0.1:${(server.address() as AddressInfo).port}`, close: () => void server.close() };
}
