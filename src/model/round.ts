import { isDeepStrictEqual } from "node:util";
import type { ModelEvidence } from "../evidence/call.ts";
import type { Message, OfferedTool, ToolCall } from "./conversation.ts";
import type { Dialect, PlayedCall, Round } from "./dialect.ts";

/** A scripted call, with what the host has answered to it so far. */
export interface CallExchange {
  call: PlayedCall;
  offered: OfferedTool[];
  /** One is absent where the host went on without giving it. */
  results: (string | undefined)[];
}

/** How a model reaches a tool by native calls. */
export interface Route {
  /** What the model sends next for this call; nothing once it has the result. */
  next(attempt: CallExchange): ToolCall[];
  read(attempt: CallExchange): ModelEvidence;
}

/** One of the model's messages with calls, as the host sent it back, and the tool messages after it. */
interface Step {
  calls: Message["toolCalls"];
  results: Message[];
}

const MAX_REPLY_LENGTH_PER_CALL = 8000;

/** The model's reply once it has a call's result. */
export function replyAbout(tool: string, { result }: ModelEvidence): string {
  return `${tool} answered: ${(result?.text ?? "(no result)").slice(0, MAX_REPLY_LENGTH_PER_CALL)}`;
}

/**
 * Replays the round from its messages, and gives the model's next answer. Hosts rewrite or drop call ids, so the model's
 * calls are recognised by their order, which the replay reproduces.
 */
export function playRound(
  calls: PlayedCall[],
  tools: OfferedTool[],
  round: Round,
  { routeOf, placeholder }: { routeOf: (attempt: CallExchange) => Route; placeholder: RegExp },
): ReturnType<Dialect["play"]> {
  const attempts = calls.map((call): CallExchange => ({ call, offered: tools, results: [] }));
  const due = (): { attempt: CallExchange; toolCall: ToolCall }[] =>
    attempts.flatMap((attempt) =>
      routeOf(attempt)
        .next(attempt)
        .map((toolCall) => ({ attempt, toolCall })),
    );

  for (const step of stepsIn(round.followers)) {
    const pending = due();
    const sent = pending.map(({ toolCall }) => toolCall);
    for (const { attempt, toolCall } of pending) {
      const text = resultAt(placeOf(toolCall, sent, step), step);
      attempt.results.push(placeholder.test(text ?? "") ? undefined : text);
    }
  }
  const toolCalls = due().map(({ toolCall }) => toolCall);
  const seen = attempts.map((attempt) => routeOf(attempt).read(attempt));
  if (toolCalls.length > 0) return { answer: { toolCalls }, seen };
  const lines = attempts.map((attempt) => replyAbout(attempt.call.name, routeOf(attempt).read(attempt)));
  return { answer: { text: lines.join("\n") }, seen };
}

function stepsIn(messages: Message[]): Step[] {
  const steps: Step[] = [];
  for (const message of messages) {
    if (message.toolCalls.length > 0) steps.push({ calls: message.toolCalls, results: [] });
    else if (message.role === "tool") steps.at(-1)?.results.push(message);
  }
  return steps;
}

/** Where a call stands in its step, or -1. Once the host has left a call out, order would give it its neighbour's result. */
function placeOf(call: ToolCall, sent: ToolCall[], { calls }: Step): number {
  if (calls.length === sent.length) return sent.indexOf(call);
  const hasNamesake = sent.some((other) => other !== call && other.name === call.name);
  return calls.findIndex(
    ({ id, name, args }) =>
      id === call.id || (name === call.name && (!hasNamesake || isDeepStrictEqual(args, call.args))),
  );
}

/** By id where results have one, else by tool name, else by order; and by order only if none is missing. */
function resultAt(place: number, { calls, results }: Step): string | undefined {
  const call = calls[place];
  if (!call) return undefined;
  if (call.id !== undefined && results.some(({ answers }) => answers !== undefined))
    return results.find(({ answers }) => answers === call.id)?.text;
  const named = results.every(({ from }) => calls.some(({ name }) => name === from));
  const peers = named ? calls.filter(({ name }) => name === call.name) : calls;
  const theirs = named ? results.filter(({ from }) => from === call.name) : results;
  return theirs.length >= peers.length ? theirs[peers.indexOf(call)]?.text : undefined;
}
