import { isDeepStrictEqual } from "node:util";
import type { Answer, Conversation, Message, ToolCall } from "./conversation.ts";
import type { CallExchange, Dialect } from "./dialect.ts";

/** The user's latest message and all that has followed it. Nothing earlier can answer its calls. */
export interface Round {
  prompt: string;
  followers: Message[];
}

/** One of the model's messages with calls, as the host sent it back, and the tool messages after it. */
interface Step {
  calls: Message["toolCalls"];
  results: Message[];
}

const MAX_REPLY_LENGTH_PER_CALL = 8000;

/** Hosts add user messages of their own within a round, so one that asks for calls is preferred to a later one. */
export function currentRound(messages: Message[], dialect: Dialect, asksForCalls: (text: string) => boolean): Round {
  const lastReply = messages.findLastIndex(({ role, toolCalls }) => role === "assistant" && toolCalls.length === 0);
  const open = messages.slice(lastReply + 1);
  const prompts = open.filter(({ role, text }) => role === "user" && !dialect.isHostNote(text));
  const prompt = prompts.findLast(({ text }) => asksForCalls(text)) ?? prompts.at(-1);
  return prompt
    ? { prompt: prompt.text, followers: open.slice(open.indexOf(prompt) + 1) }
    : { prompt: "", followers: open };
}

/**
 * Replays the round from its messages, and gives the model's next answer. Hosts rewrite or drop call ids, so the model's
 * calls are recognised by their order, which the replay reproduces.
 */
export function playRound(
  calls: ToolCall[],
  { tools, round }: Pick<Conversation, "tools"> & { round: Round },
  dialect: Dialect,
): { answer: Answer; attempts: CallExchange[] } {
  const attempts = calls.map((call): CallExchange => ({ call, offered: tools, exchanges: [] }));
  const due = (): { attempt: CallExchange; toolCall: ToolCall }[] =>
    attempts.flatMap((attempt) => dialect.next(attempt).map((toolCall) => ({ attempt, toolCall })));

  for (const step of stepsIn(round.followers)) {
    const pending = due();
    const sent = pending.map(({ toolCall }) => toolCall);
    for (const { attempt, toolCall } of pending) {
      const text = resultAt(placeOf(toolCall, sent, step), step);
      const result = text !== undefined && dialect.isPlaceholder(text) ? undefined : text;
      attempt.exchanges.push({ name: toolCall.name, result });
    }
  }
  const toolCalls = due().map(({ toolCall }) => toolCall);
  return {
    attempts,
    answer:
      toolCalls.length > 0 ? { toolCalls } : { text: attempts.map((attempt) => tell(attempt, dialect)).join("\n") },
  };
}

function tell(attempt: CallExchange, dialect: Dialect): string {
  const text = dialect.read(attempt).result?.text ?? "(no result)";
  return `${attempt.call.name} answered: ${text.slice(0, MAX_REPLY_LENGTH_PER_CALL)}`;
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
