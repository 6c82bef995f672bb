import type { ModelEvidence } from "../evidence/call.ts";
import type { Form, ModelApi } from "../evidence/forms.ts";
import type { Answer, Conversation, Message, ToolCall } from "./conversation.ts";
import type { ScriptedCall } from "./triggers.ts";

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
