import type { Execution } from "../../../evidence/call.ts";
import { attempt, jsonIn } from "../../../system/values.ts";
import { codeAround } from "../debugger.ts";
import type { Work } from "../events.ts";
import { callerFrame, callerFrames } from "../frames.ts";
import { Conversation, type Reader } from "./conversation.ts";
import { fieldsAwaitedIn } from "./copied.ts";

const LINES_OF_USE = 30;
const READER: Reader = {
  reading: () => codeAround(callerFrame()),
  // The first to name any field is the nearest; those further out get what it made of the answer.
  awaitedFields: () =>
    callerFrames()
      .map((frame) => fieldsAwaitedIn(codeAround(frame, LINES_OF_USE)))
      .find((fields) => fields.length > 0) ?? [],
};

/** Each call learns on its own, so that its answers do not depend on what runs beside it. */
const conversations = new Map<string, Conversation>();
const calls = new WeakMap<Work, { key: string; args: unknown }>();
const answeredCopies = new Set<string>();

/** Marks the start of a run of a tool. The returned function marks its end, and is given what the tool said. */
export function beginAttempt(
  work: Work,
  params: unknown,
  withOtherAnswers: boolean,
): (said: string) => Execution["otherAnswers"] {
  const json = attempt(() => JSON.stringify(params)) ?? "";
  const key = `${work.instance} ${work.call?.tool} ${json}`;
  calls.set(work, { key, args: jsonIn(json) });
  conversations.get(key)?.beginAttempt(withOtherAnswers);
  return (said) => conversations.get(key)?.endAttempt(said);
}

export function conversationOf(work: Work): Conversation {
  const { key, args } = calls.get(work) ?? { key: work.instance, args: {} };
  const conversation =
    conversations.get(key) ?? new Conversation(key.replace(work.instance, work.plugin), args, READER);
  conversations.set(key, conversation);
  answeredCopies.add(work.instance);
  return conversation;
}

export function hasStandInAnswered(instance: string): boolean {
  return answeredCopies.has(instance);
}
