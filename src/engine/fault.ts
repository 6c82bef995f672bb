import type { ModelFault } from "../model/faults.ts";
import { messageOf, UsageError } from "../system/errors.ts";
import { before } from "../system/waiting.ts";
import { useForm } from "./change.ts";
import { assertHealthy } from "./health.ts";
import type { Stack } from "./stack.ts";
import { newTurn, type TurnRequest } from "./turn.ts";

/** What became of a message on which the model failed. */
export interface FaultyTurn {
  /** What the user got; empty if nothing came. */
  reply: string;
  /** Present if the message was answered with an error, or with nothing within `timeoutSeconds`. */
  error?: string;
  /** How often the model was asked, and how many of those requests met the fault. */
  requests: number;
  faults: number;
}

/** Its script is left with the model, so that a host which tries again after the probe has ended still fails. */
export async function runFaultyTurn(stack: Stack, fault: ModelFault, request: TurnRequest): Promise<FaultyTurn> {
  const { session, resources, facts } = stack;
  if (session.spell || facts.isAgent)
    throw new UsageError(`${facts.label} ends on a fault of its model, so no probe can ask for one.`);
  const { timeoutSeconds } = resources.settings;
  const { turnId, ...message } = newTurn(stack, { ...request, message: "The scripted model is to fail." });
  await useForm(stack, request.form);
  await resources.model.register(turnId, { fault });
  const abort = new AbortController();
  const sent = session.send({ ...message, form: request.form, via: request.via }, abort.signal).then(
    (reply) => ({ reply }),
    (error: unknown) => ({ error: messageOf(error) }),
  );
  const end = (await before(performance.now() + timeoutSeconds * 1000, sent)) ?? {
    error: `No answer came within ${timeoutSeconds} s.`,
  };
  abort.abort();
  await assertHealthy(stack);
  const { requests, faults } = await resources.model.progress(turnId);
  if (requests === 0) throw new UsageError(`The message never reached the model. ${Object.values(end).join()}`);
  return { reply: "", ...end, requests, faults };
}
