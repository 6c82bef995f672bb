import type { Answered, Flaw, HandlerKind, HandlerRun } from "../../../evidence/handler.ts";
import { quoted, shorten } from "../../../system/values.ts";
import type { HandlerReply } from "../../handlers.ts";
import { ANSWER_FIELDS, PROMPT_FIELDS, PROMPT_HOOKS, SYNCHRONOUS_HOOKS } from "./hooks.ts";

/** With any of these a command's answer needs no text. */
const OTHER_ANSWERS = /^(media|presentation|interactive|channelData|continueAgent|suppressReply)/;
const COMMAND_FIX = "return  { text: … }  from its handler, with a string";
/** The names that authors guess for a text for the prompt. A bare value has none. */
const MEANT_FOR_PROMPT = /^$|context|prompt|system|^(text|content|messages?|instructions)$|inject|prepend|append/i;
const COMPARED_LENGTH = 40;

export function answerOf({ outcome }: HandlerRun): Answered | undefined {
  return outcome?.kind === "returned" ? outcome : undefined;
}

/** What a hook returned for the prompt, and the model did not get. */
export function lostFromPrompt(hook: string, { fields }: Answered, prompt: string): Flaw | undefined {
  const isMissing = (field: string): boolean => !hasStartOf(prompt, fields[field] ?? "");
  const known = PROMPT_FIELDS.filter((field) => field in fields);
  const isPromptHook = PROMPT_HOOKS.includes(hook);
  const others = Object.keys(fields).filter(
    (field) => MEANT_FOR_PROMPT.test(field) && /^(?!true$|false$).*\p{L}/u.test(fields[field] ?? ""),
  );
  const [missing] = (known.length > 0 || !isPromptHook ? known : others).filter(isMissing);
  if (missing === undefined) return undefined;
  const cause = `it returned ${missing === "" ? "a bare value" : quoted([missing])}, and the model did not get that: ${shorten(fields[missing] ?? "", 80)}`;
  if (known.length === 0) return { cause, fix: "return the text as  { prependContext: … }", isCertain: true };
  // Of several plugins' system prompts the host takes one.
  return missing === "systemPrompt" && hook === "before_prompt_build"
    ? {
        cause,
        fix: "add to the system prompt with appendSystemContext, which no other plugin replaces",
        isCertain: false,
      }
    : { cause, fix: `return ${missing} from the hook before_prompt_build`, isCertain: hook !== "before_prompt_build" };
}

export function lostPromise(hook: string, runs: HandlerRun[]): Flaw | undefined {
  const isLost = (answer: Answered | undefined): boolean =>
    Boolean(answer?.isPromise && Object.keys(answer.fields).length > 0);
  return SYNCHRONOUS_HOOKS.includes(hook) && runs.map(answerOf).some(isLost)
    ? {
        cause: "it returned a promise, and the host takes this hook's answer only if it comes at once",
        fix: "remove async from the handler, and return the answer itself",
        isCertain: true,
      }
    : undefined;
}

/** An answer of which the host reads nothing, as from a guard that says `{ cancel: true }`. It may also mean "go on". */
export function unheeded(hook: string, runs: HandlerRun[]): Flaw | undefined {
  const known = Object.hasOwn(ANSWER_FIELDS, hook) ? ANSWER_FIELDS[hook] : undefined;
  const names = runs
    .map((run) => answerOf(run)?.fields ?? {})
    .filter((fields) => !("" in fields) || fields[""] === "false")
    .map(Object.keys)
    .find((each) => each.length > 0 && !each.some((name) => known?.includes(name)));
  if (!known || !names) return undefined;
  const cause = `it returned ${names.includes("") ? "false" : quoted(names)}, which the host does not read`;
  return { cause, fix: `return nothing, or an object with some of ${known.join(", ")}`, isCertain: false };
}

/** The host fails a turn over any answer of this gate's but `{ outcome }`. */
export function isUnknownAnswer(hook: string, runs: HandlerRun[]): boolean {
  const isUnknown = ({ fields }: Answered): boolean =>
    Object.keys(fields).length > 0 && fields.outcome !== "pass" && fields.outcome !== "block";
  return hook === "before_agent_run" && runs.flatMap((run) => answerOf(run) ?? []).some(isUnknown);
}

/** What a command or a method answered, and its caller did not get. */
export function lostAnswer(kind: HandlerKind, answer: Answered, reply: HandlerReply): Flaw | undefined {
  if (kind === "command") return lostFromReply(answer, reply.text);
  if (kind !== "method" || answer.declined) return undefined;
  const got = `the caller got: ${shorten(reply.text, 150)}`;
  if (answer.isMisplaced)
    return {
      cause: `it gave respond its result first, and ${got}`,
      fix: "call  respond(true, result)",
      isCertain: true,
    };
  const fix = "answer with plain JSON, which has no BigInt and no cycle";
  return reply.isError ? { cause: `it answered with a result, and ${got}`, fix, isCertain: true } : undefined;
}

function lostFromReply({ fields }: Answered, reply: string): Flaw | undefined {
  const names = Object.keys(fields);
  if (names.some((name) => OTHER_ANSWERS.test(name))) return undefined;
  const got = `the user got: ${shorten(reply, 150) || "nothing"}`;
  const { text } = fields;
  if (text) {
    // The host takes its own directives out of a text, so only a reply with none of the words has lost it.
    const isThere = wordsOf(text)
      .split(" ")
      .some((word) => wordsOf(reply).includes(word));
    return isThere
      ? undefined
      : { cause: `it returned a text, and ${got}`, fix: COMMAND_FIX, isCertain: /^(\{|\[[{"])/.test(text) };
  }
  const said = Object.values(fields).filter(Boolean);
  if (said.some((each) => hasStartOf(reply, each))) return undefined;
  const what = said.length === 0 ? "no text" : "" in fields ? "a bare value" : `${quoted(names)} and no "text"`;
  return { cause: `it returned ${what}, and ${got}`, fix: COMMAND_FIX, isCertain: said.length > 0 };
}

function hasStartOf(whole: string, text: string): boolean {
  return wordsOf(whole).includes(wordsOf(text).slice(0, COMPARED_LENGTH));
}

/** The host trims and marks up what it passes on. */
function wordsOf(text: string): string {
  return text.replaceAll(/[^\p{L}\p{N}]+/gu, " ").trim();
}
