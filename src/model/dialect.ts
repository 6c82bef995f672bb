import type { ModelEvidence } from "../evidence/call.ts";
import type { Form, ModelApi, Surface } from "../evidence/forms.ts";
import type { Answer, Conversation, Message, OfferedTool, ToolCall } from "./conversation.ts";
import type { ScriptedCall } from "./triggers.ts";

/** A scripted call, with what the host has answered to it so far. */
export interface CallExchange {
  call: PlayedCall;
  offered: OfferedTool[];
  /** A result is absent where the host went on without giving one. */
  exchanges: { name: string; result: string | undefined }[];
}

/** How a model reaches tools on one kind of host. */
export interface Dialect {
  /** Those of all releases of its hosts. */
  forms: readonly Form[];
  roundOf(conversation: Conversation, asksForCalls: (text: string) => boolean): Round;
  formOf(conversation: Conversation, api: ModelApi): Form;
  /** The model's next answer in a round, and what it has seen of each call so far. */
  play(calls: PlayedCall[], conversation: Conversation, round: Round): { answer: Answer; seen: ModelEvidence[] };
}

export type PlayedCall = ToolCall & Pick<ScriptedCall, "written" | "onlyLooks">;

/** The user's latest message and all that has followed it. Nothing earlier can answer its calls. */
export interface Round {
  prompt: string;
  followers: Message[];
}

/** What is particular to a host that takes native calls only. `nativeDialect` makes a dialect of it. */
export interface NativeRules {
  /** Whether a user message is the host's own, and so starts no round. */
  isHostNote(text: string): boolean;
  /** Whether a tool message is what the host puts in place of a result that it has lost. */
  isPlaceholder(text: string): boolean;
  surfaceOf(offered: OfferedTool[]): Surface;
  /** What the model sends next for this call; nothing once it has the result. */
  next(attempt: CallExchange): ToolCall[];
  read(attempt: CallExchange): ModelEvidence;
}
