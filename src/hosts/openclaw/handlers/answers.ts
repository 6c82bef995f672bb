import type { LostAnswer } from "../../../evidence/cause.ts";
import type { Answered, HandlerKind, HandlerRun } from "../../../evidence/handler.ts";
import { shorten } from "../../../system/values.ts";
import type { HandlerReply } from "../../handlers.ts";
import { ANSWER_FIELDS, PROMPT_FIELDS, PROMPT_HOOKS, SYNCHRONOUS_HOOKS } from "./hooks.ts";

/** With any of these a command's answer needs no text. */
const OTHER_ANSWERS = /^(media|presentation|interactive|channelData|continueAgent|suppressReply)/;
/** From what the host says in place of an answer that it cannot use. */
const NO_REPLY = "produce or deliver a reply";
const COMPARED_LENGTH = 40;

export function answerOf({ outcome }: HandlerRun): Answered | undefined {
  return outcome?.kind === "returned" ? outcome : undefined;
}

/** What a hook returned for the prompt, and the model did not get. */
export function lostFromPrompt(hook: string, { fields }: Answered, prompt: string): LostAnswer | undefined {
  const known = PROMPT_FIELDS.filter((field) => field in fields);
  // An answer with a flag in it reports what the hook did.
  const isText = Object.values(fields).every((value) => value !== "true" && value !== "false");
  const others = Object.keys(fields).filter((field) => field !== "toolsAllow");
  const meant = known.length === 0 && isText && PROMPT_HOOKS.includes(hook) ? others : known;
  const field = meant.find((each) => /\p{L}/u.test(fields[each] ?? "") && !hasStartOf(prompt, fields[each] ?? ""));
  if (field === undefined) return undefined;
  const text = shorten(fields[field] ?? "", 80);
  if (known.length === 0) return { kind: field === "" ? "bare-for-prompt" : "not-for-prompt", field, text };
  return { kind: hook === "before_prompt_build" ? "not-in-prompt" : "other-hook's-field", field, text };
}

/** What an engine or a memory gave for the prompt, and the model did not get. */
export function textNotIn(prompt: string, { fields }: Answered): string | undefined {
  const text = fields.systemPromptAddition ?? fields.lines;
  return text && !hasStartOf(prompt, text) ? shorten(text, 80) : undefined;
}

export function lostPromise(hook: string, runs: HandlerRun[]): LostAnswer | undefined {
  const isLost = (answer: Answered | undefined): boolean =>
    Boolean(answer?.isPromise && Object.keys(answer.fields).length > 0);
  return SYNCHRONOUS_HOOKS.includes(hook) && runs.map(answerOf).some(isLost)
    ? { kind: "promise-not-awaited" }
    : undefined;
}

/** An answer of which the host reads nothing, as from a guard that says `{ cancel: true }`. It may also mean "go on". */
export function unheeded(hook: string, runs: HandlerRun[]): LostAnswer | undefined {
  const known = Object.hasOwn(ANSWER_FIELDS, hook) ? ANSWER_FIELDS[hook] : undefined;
  const names = runs
    .map((run) => answerOf(run)?.fields ?? {})
    .filter((fields) => !("" in fields) || fields[""] === "false")
    .map(Object.keys)
    .find((each) => each.length > 0 && !each.some((name) => known?.includes(name)));
  return known && names && { kind: "fields-unread", fields: names, known };
}

/** The host fails a turn over any answer of this gate's but `{ outcome }`. */
export function isUnknownAnswer(hook: string, runs: HandlerRun[]): boolean {
  const isUnknown = ({ fields }: Answered): boolean =>
    Object.keys(fields).length > 0 && fields.outcome !== "pass" && fields.outcome !== "block";
  return hook === "before_agent_run" && runs.flatMap((run) => answerOf(run) ?? []).some(isUnknown);
}

/** What a command or a method answered, and its caller did not get. */
export function lostAnswer(kind: HandlerKind, answer: Answered, reply: HandlerReply): LostAnswer | undefined {
  const got = shorten(reply.text, 150);
  if (kind === "command") return lostFromReply(answer, reply.text, got);
  if (kind !== "method" || answer.declined) return undefined;
  if (answer.isMisplaced) return { kind: "result-first", got };
  return reply.isError ? { kind: "not-json", got } : undefined;
}

function lostFromReply({ fields }: Answered, reply: string, got: string): LostAnswer | undefined {
  const names = Object.keys(fields);
  if (names.some((name) => OTHER_ANSWERS.test(name))) return undefined;
  const { text } = fields;
  // A field that is no text stands here as JSON.
  if (text && !/^(\{|\[[{"])/.test(text)) {
    // The host takes its own directives out of a text, so only a reply with none of the words has lost it.
    const words = wordsOf(text).split(" ");
    return words.some((word) => wordsOf(reply).includes(word)) ? undefined : { kind: "text-not-passed-on", got };
  }
  const said = Object.values(fields).filter(Boolean);
  if (said.length === 0) return { kind: "empty-reply", got };
  const isPassedOn = (each: string): boolean => (wordsOf(each) ? hasStartOf(reply, each) : reply.includes(each));
  return said.some(isPassedOn) && !reply.includes(NO_REPLY) ? undefined : { kind: "not-a-reply", fields: names, got };
}

function hasStartOf(whole: string, text: string): boolean {
  return wordsOf(whole).includes(wordsOf(text).slice(0, COMPARED_LENGTH));
}

/** The host trims and marks up what it passes on. */
function wordsOf(text: string): string {
  return text.replaceAll(/[^\p{L}\p{N}]+/gu, " ").trim();
}
