import { randomBytes } from "node:crypto";
import type { ModelEvidence } from "../evidence/call.ts";
import type { Form, ModelApi } from "../evidence/forms.ts";
import type { Answer, Conversation, Message, ToolCall } from "./conversation.ts";
import type { Dialect } from "./dialect.ts";
import { callsIn, type ScriptedCall, type Triggers, turnIdIn } from "./triggers.ts";

/** One request as evidence. The system prompt and earlier rounds are left out. */
export interface RecordedChat {
  form: Form;
  model: string;
  offeredTools: string[];
  prompt: string;
  followers: Message[];
  answer: Answer;
}

/** What the model saw of one registered turn. */
export interface TurnRecord {
  requests: RecordedChat[];
  calls: (ToolCall & ModelEvidence)[];
  /** If it was asked for: all the text of the first request, the system prompt included. */
  input?: string;
}

export interface ScriptOptions {
  dialect: Dialect;
  triggers: Triggers;
  /** Calls for every round whose message asks for none. */
  standing: ScriptedCall[];
}

export const NO_TRIGGER = "This message has no trigger, so no tool was called.";

const REQUESTS_KEPT = 100;
const TURNS_KEPT = 100;

/** The model's mind: which calls a request asks for, and what it has seen of them. */
export class Script {
  /** The latest requests that belong to no registered turn. */
  readonly requests: RecordedChat[] = [];
  readonly #turns = new Map<string, TurnRecord & { scripted: ScriptedCall[] | undefined; keepsInput: boolean }>();
  readonly #options: ScriptOptions;

  constructor(options: ScriptOptions) {
    this.#options = options;
  }

  /** With no calls given, the turn's message names them. */
  register(turnId: string, scripted: ScriptedCall[] | undefined, keepsInput = false): void {
    this.#turns.set(turnId, { scripted, keepsInput, requests: [], calls: [] });
    const [oldest] = this.#turns.keys();
    if (oldest && this.#turns.size > TURNS_KEPT) this.#turns.delete(oldest);
  }

  /** Hands a turn's record over, and forgets it. */
  take(turnId: string): TurnRecord | undefined {
    const turn = this.#turns.get(turnId);
    this.#turns.delete(turnId);
    return turn && { requests: turn.requests, calls: turn.calls, input: turn.input };
  }

  answer(conversation: Conversation, api: ModelApi): Answer {
    const { model, tools } = conversation;
    const { dialect, triggers } = this.#options;
    const round = dialect.roundOf(
      conversation,
      (text) => turnIdIn(text) !== undefined || callsIn(text, triggers).length > 0,
    );
    const turnId = turnIdIn(round.prompt);
    const turn = this.#turns.get(turnId ?? "");
    if (turn?.keepsInput) turn.input ??= conversation.messages.map(({ text }) => text).join("\n");
    const scripted = turn?.scripted ?? this.#askedFor(round.prompt);

    let answer: Answer;
    if (typeof scripted === "string") {
      answer = { text: scripted };
    } else {
      const stem = turnId ?? `call${randomBytes(8).toString("hex")}`;
      const calls = scripted.map(({ tool, args = {} }, index) => ({ id: callIdOf(stem, index), name: tool, args }));
      const written = calls.map((call, index) => ({ ...scripted[index], ...call }));
      const played = dialect.play(written, conversation, round);
      answer = played.answer;
      if (turn) turn.calls = calls.map((call, index) => ({ ...call, offered: false, ...played.seen[index] }));
    }

    const journal = turn?.requests ?? this.requests;
    const form = dialect.formOf(conversation, api);
    if (journal.push({ form, model, offeredTools: tools.map(({ name }) => name), ...round, answer }) > REQUESTS_KEPT)
      journal.shift();
    return answer;
  }

  #askedFor(prompt: string): ScriptedCall[] | string {
    const asked = callsIn(prompt, this.#options.triggers);
    if (asked.length > 0) return asked;
    return this.#options.standing.length > 0 ? this.#options.standing : NO_TRIGGER;
  }
}

/** Letters and digits only, since hosts strip the rest; of one length, so that no id contains another. */
function callIdOf(stem: string, index: number): string {
  return `${stem}c${String(index).padStart(3, "0")}`;
}
