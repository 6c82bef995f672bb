import { randomBytes } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { ModelEvidence } from "../evidence/call.ts";
import type { Form, ModelApi } from "../evidence/forms.ts";
import type { Answer, Conversation, Message, ToolCall } from "./conversation.ts";
import type { Dialect } from "./dialect.ts";
import { modelFault } from "./faults.ts";
import { callsIn, type ScriptedCall, scriptedCall, type Triggers, turnIdIn } from "./triggers.ts";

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

/** With no calls and no fault, the turn's message names its calls. */
export const turnScript = z.object({
  calls: z.array(scriptedCall).optional(),
  keepsInput: z.boolean().optional(),
  fault: modelFault.optional(),
});

export type TurnScript = z.output<typeof turnScript>;

/** How far a registered turn has come. */
export interface TurnProgress {
  requests: number;
  /** How many of them met a fault. */
  faults: number;
  /** The model has had its last word. */
  hasEnded: boolean;
}

export interface ScriptOptions {
  dialect: Dialect;
  triggers: Triggers;
  /** Calls for every round whose message asks for none. */
  standing: ScriptedCall[];
}

export const NO_TRIGGER = "This message has no trigger, so no tool was called.";
const FAULTY_TEXT = "This is the start of an answer";
const NOT_OFFERED = "The tool was not offered, and the host has dropped the call to it.";
const RECOVERED = "The model has recovered.";

const REQUESTS_KEPT = 100;
const TURNS_KEPT = 100;

/** The model's mind: which calls a request asks for, and what it has seen of them. */
export class Script {
  /** The latest requests that belong to no registered turn. */
  readonly requests: RecordedChat[] = [];
  readonly #turns = new Map<string, TurnRecord & { script: TurnScript }>();
  readonly #options: ScriptOptions;

  constructor(options: ScriptOptions) {
    this.#options = options;
  }

  register(turnId: string, script: TurnScript): void {
    this.#turns.set(turnId, { script, requests: [], calls: [] });
    const [oldest] = this.#turns.keys();
    if (oldest && this.#turns.size > TURNS_KEPT) this.#turns.delete(oldest);
  }

  progress(turnId: string): TurnProgress | undefined {
    const answers = this.#turns.get(turnId)?.requests.map(({ answer }) => answer);
    const texts = answers?.filter((answer) => "text" in answer) ?? [];
    const faults = texts.filter(({ fault }) => fault).length;
    return answers && { requests: answers.length, faults, hasEnded: texts.length > 0 };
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
    const { calls: given, keepsInput, fault } = turn?.script ?? {};
    if (turn && keepsInput) turn.input ??= conversation.messages.map(({ text }) => text).join("\n");
    const scripted = given ?? this.#askedFor(round.prompt);
    const journal = turn?.requests ?? this.requests;

    let answer: Answer;
    if (fault) {
      const text = fault.kind === "stall" ? RECOVERED : FAULTY_TEXT;
      answer = journal.length < (fault.times ?? Infinity) ? { text, fault } : { text: RECOVERED };
    } else if (typeof scripted === "string") {
      answer = { text: scripted };
    } else {
      const stem = turnId ?? `call${randomBytes(8).toString("hex")}`;
      const calls = scripted.map(({ tool, args = {} }, index) => ({ id: callIdOf(stem, index), name: tool, args }));
      const written = calls.map((call, index) => ({ ...scripted[index], ...call }));
      const played = dialect.play(written, conversation, round);
      // An app may also show the message to a model with no tools, as for a title.
      const isAside = tools.length === 0 && journal.some(({ offeredTools }) => offeredTools.length > 0);
      const own = isAside ? undefined : turn;
      answer = own && isInVain(played.answer, conversation, journal.at(-1)) ? { text: NOT_OFFERED } : played.answer;
      if (own) own.calls = calls.map((call, index) => ({ ...call, offered: false, ...played.seen[index] }));
    }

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

/** Some releases take a call to an unknown tool out of the history, and ask again until they give up. */
function isInVain(answer: Answer, { tools }: Conversation, last: RecordedChat | undefined): boolean {
  const isKnown = ({ name }: ToolCall): boolean => tools.some((tool) => tool.name === name);
  return "toolCalls" in answer && !answer.toolCalls.some(isKnown) && isDeepStrictEqual(answer, last?.answer);
}

/** Letters and digits only, since hosts strip the rest; of one length, so that no id contains another. */
export function callIdOf(stem: string, index: number): string {
  return `${stem}c${String(index).padStart(3, "0")}`;
}
