import { valueAt } from "../../../system/values.ts";
import type { HandlerReply } from "../../handlers.ts";
import { logOf } from "../log.ts";
import { callMethod } from "../rpc.ts";
import { answerOf } from "./answers.ts";
import { type Job, LATE_MS } from "./ledger.ts";

/** Starts a channel's account, which nothing else in a gateway of the kit's does, and stops it again. */
export async function runAccount({ ledger, target: { staged }, id, signal }: Job): Promise<HandlerReply> {
  const account = { kind: "channel", name: id };
  const runs = (): ReturnType<typeof ledger.recent> =>
    ledger.recent().filter(({ instance, kind }) => instance === staged.instance && kind === "channel");
  // A change of config may have started it, and the tap then holds it back until it is stopped.
  await callMethod(ledger.address, "channels.stop", { channel: id }, signal);
  const earlier = new Set(logOf(ledger.process));
  const { error, payload } = await callMethod(ledger.address, "channels.start", { channel: id }, signal);
  if (error) return { text: error.message, isError: true };

  const text = JSON.stringify(payload ?? null);
  await ledger.until(() => runs().length > 0, valueAt(payload, ["started"]) === true ? undefined : LATE_MS);
  await ledger.until(() => runs().every(({ result }) => result));
  if (runs().some(({ result }) => result && answerOf(result)?.hasEnded)) {
    const isRestarted = (): boolean =>
      logOf(ledger.process).some(
        (line) => line.includes("auto-restart attempt") && line.includes(`[${id}]`) && !earlier.has(line),
      );
    await ledger.until(isRestarted, LATE_MS);
    ledger.note(staged, account, { isRestarted: isRestarted() });
  }
  if (!ledger.isDown()) await callMethod(ledger.address, "channels.stop", { channel: id }, signal);
  return { text, isError: runs().length === 0 };
}
