import { setTimeout as pause } from "node:timers/promises";
import type { ModelClient } from "../../../model/client.ts";
import type { Settings } from "../../../settings/load.ts";
import { messageOf } from "../../../system/errors.ts";
import { shorten } from "../../../system/values.ts";
import { before } from "../../../system/waiting.ts";

/** While `send` is still waiting, the model is only asked so that a turn which is stuck gets noticed. */
const POLL_MS = { whileSending: 500, afterSending: 20 };

/** Waits until the model has seen a turn end, and `sending` has returned. Gives the reply, if that waited for one. */
export async function untilTurnEnds(
  sending: Promise<unknown>,
  progress: () => ReturnType<ModelClient["progress"]>,
  { timeoutSeconds, stability }: Settings,
  signal: AbortSignal,
): Promise<string> {
  const sent = sending.then(
    (given) => ({ given }),
    (error: unknown) => Promise.reject(new Error(`The app's send failed: ${messageOf(error)}`)),
  );
  let returned: { given: unknown; wasEarly?: boolean } | undefined;
  let [requestsSeen, quietSince] = [0, performance.now()];
  for (;;) {
    if (returned) await pause(POLL_MS.afterSending);
    else returned = await before(performance.now() + POLL_MS.whileSending, sent);
    signal.throwIfAborted();
    const { requests, hasEnded } = await progress();
    // What it returns before the end, such as the message's id, is no reply.
    if (returned) returned.wasEarly ??= !hasEnded;
    if (returned && hasEnded) return typeof returned.given === "string" && !returned.wasEarly ? returned.given : "";

    if (requests > requestsSeen) [requestsSeen, quietSince] = [requests, performance.now()];
    // An app's first turn can be slow, as where it compiles its routes.
    const seconds = Math.max(requests === 0 ? stability.deadlineSeconds : 0, timeoutSeconds);
    if (performance.now() - quietSince < seconds * 1000) continue;
    const awaited = hasEnded
      ? "send to return, although the model has replied"
      : requests > 0
        ? "the tool's result to reach the model"
        : "the message to reach the model. Check that send passes its text on unchanged, and that the agent's model is the fake-Ollama at DISPATCH_PROBE_MODEL_URL";
    const said = typeof returned?.given === "string" ? ` The app answered: ${shorten(returned.given, 500)}` : "";
    throw new Error(`The kit waited ${seconds} s for ${awaited}.${said}`);
  }
}
