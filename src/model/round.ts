import { isDeepStrictEqual } from "node:util";
import type { ModelEvidence } from "../evidence/call.ts";
import { surfaceForms } from "../evidence/forms.ts";
import type { Message, OfferedTool, ToolCall } from "./conversation.ts";
import type { CallExchange, Dialect, NativeRules, PlayedCall, Round } from "./dialect.ts";

/** One of the model's messages with calls, as the host sent it back, and the tool messages after it. */
interface Step {
  calls: Message["toolCalls"];
  results: Message[];
}

const MAX_REPLY_LENGTH_PER_CALL = 8000;

export function nativeDialect(rules: NativeRules): Dialect {
  return {
    forms: surfaceForms,
    roundOf: ({ messages }, asksForCalls) => currentRound(messages, rules, asksForCalls),
    formOf: ({ tools }, api) => `${api}/${rules.surfaceOf(tools)}`,
    play: (calls, { tools }, round) => playRound(calls, tools, round, rules),
  };
}

/** The model's reply once it has a call's result. */
export function replyAbout(tool: string, { result }: ModelEvidence): string {
  return `${tool} answered: ${(result?.text ?? "(no result)").slice(0, MAX_REPLY_LENGTH_PER_CALL)}`;
}

/** Hosts add user messages of their own within a round, so one that asks for calls is preferred to a later one. */
function currentRound(messages: Message[], rules: NativeRules, asksForCalls: (text: string) => boolean): Round {
  const lastReply = messages.findLastIndex(({ role, toolCalls }) => role === "assistant" && toolCalls.length === 0);
  const open = messages.slice(lastReply + 1);
  const prompts = open.filter(({ role, text }) => role === "user" && !rules.isHostNote(text));
  const prompt = prompts.findLast(({ text }) => asksForCalls(text)) ?? prompts.at(-1);
  return prompt
    ? { prompt: prompt.text, followers: open.slice(open.indexOf(prompt) + 1) }
    : { prompt: "", followers: open };
}

/**
 * Replays the round from its messages, and gives the model's next answer. Hosts rewrite or drop call ids, so the model's
 * calls are recognised by their order, which the replay reproduces.
 */
function playRound(
  calls: PlayedCall[],
  tools: OfferedTool[],
  round: Round,
  rules: NativeRules,
): ReturnType<Dialect["play"]> {
  const attempts = calls.map((call): CallExchange => ({ call, offered: tools, exchanges: [] }));
  const due = (): { attempt: CallExchange; toolCall: ToolCall }[] =>
    attempts.flatMap((attempt) => rules.next(attempt).map((toolCall) => ({ attempt, toolCall })));

  for (const step of stepsIn(round.followers)) {
    const pending = due();
    const sent = pending.map(({ toolCall }) => toolCall);
    for (const { attempt, toolCall } of pending) {
      const text = resultAt(placeOf(toolCall, sent, step), step);
      const result = text !== undefined && rules.isPlaceholder(text) ? undefined : text;
      attempt.exchanges.push({ name: toolCall.name, result });
    }
  }
  const toolCalls = due().map(({ toolCall }) => toolCall);
  const seen = attempts.map((attempt) => rules.read(attempt));
  if (toolCalls.length > 0) return { answer: { toolCalls }, seen };
  const lines = attempts.map((attempt) => replyAbout(attempt.call.name, rules.read(attempt)));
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
