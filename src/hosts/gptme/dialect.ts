import type { DeliveredResult, ModelEvidence } from "../../evidence/call.ts";
import { formats } from "../../evidence/forms.ts";
import type { Conversation, Message } from "../../model/conversation.ts";
import type { Dialect, PlayedCall } from "../../model/dialect.ts";
import { replyAbout } from "../../model/round.ts";
import { turnIdIn } from "../../model/triggers.ts";

/** The control tool's instructions differ by format, so the system prompt shows which one gptme is using. */
export const FORM_MARK = "The format of this session is ";

const HOST_NOTICE = /<(system_warning|system_info)>.*?<\/\1>/gs;
const HOST_ERROR = /^Error executing tool '|^Tool '.*' is not available for execution/m;

/** A turn has one call, since a call to an unknown tool ends it, and results in the text formats have no ids. */
export const gptmeDialect: Dialect = {
  forms: formats,
  formOf: (conversation) => formats.find((format) => shownIn(conversation).includes(FORM_MARK + format)) ?? "tool",

  roundOf(conversation) {
    // gptme asks the same model for a title, and plugins may ask it anything.
    const messages = shownIn(conversation).includes(FORM_MARK) ? conversation.messages : [];
    const turnId = messages.map(({ role, text }) => (role === "user" ? turnIdIn(text) : undefined)).findLast(Boolean);
    const start = turnId ? messages.findIndex(({ role, text }) => role === "user" && turnIdIn(text) === turnId) : -1;
    return { prompt: messages[start]?.text ?? "", followers: start === -1 ? [] : messages.slice(start + 1) };
  },

  play([call], conversation, { followers }) {
    const written = call?.written?.as;
    if (!call || !written) return { answer: { text: "No tool was called." }, seen: [] };
    const made = followers.findIndex(({ role }) => role === "assistant");
    const offer = offerOf(call, conversation);
    if (made === -1)
      return { answer: "text" in written ? written : { toolCalls: [{ id: call.id, ...written }] }, seen: [offer] };
    const seen = { ...offer, result: resultIn(followers.slice(made + 1), !("text" in written)) };
    return { answer: { text: withoutCalls(replyAbout(call.name, seen)) }, seen: [seen] };
  },
};

function shownIn({ messages: [system], tools }: Conversation): string {
  return [system?.text ?? "", ...tools.map(({ description }) => description ?? "")].join("\n");
}

function offerOf({ name, written }: PlayedCall, conversation: Conversation): ModelEvidence {
  const { offeredAs = name, as } = written ?? {};
  if (as && "name" in as && as.name === offeredAs) {
    const tool = conversation.tools.find((each) => each.name === offeredAs);
    return { offered: tool !== undefined, offeredSchema: tool?.schema };
  }
  const signs = [`## ${offeredAs}\n`, `<tool name="${offeredAs}">`, `\n${offeredAs}(`];
  return { offered: signs.some((sign) => `${shownIn(conversation)}\n`.includes(sign)) };
}

/** Natively the last of a handler's messages is the result, and the earlier ones follow it. */
function resultIn(messages: Message[], isNative: boolean): DeliveredResult | undefined {
  const [results, others] = [true, false].map((isResult) =>
    messages.filter(({ role }) => (role === "tool") === isResult).map(({ text }) => text),
  );
  const text = [...(others ?? []), ...(results ?? [])].map(plain).filter(Boolean).join("\n\n");
  if (results?.length === 0 && (text === "" || (isNative && !HOST_ERROR.test(text)))) return undefined;
  return { text, whole: text, isHostError: HOST_ERROR.test(text) };
}

/** gptme merges what hooks say around a call with its result. */
export function withoutMessages(result: DeliveredResult | undefined, messages: string[]): DeliveredResult | undefined {
  const text = messages.reduce((rest, message) => rest.replace(plain(message), ""), result?.text ?? "").trim();
  return text === result?.text ? result : result && text ? { ...result, text, whole: text } : undefined;
}

function plain(message: string): string {
  return message
    .replaceAll(HOST_NOTICE, "")
    .replaceAll(/<\/?system>/g, "")
    .trim();
}

/** gptme would run a call that the reply quotes. */
function withoutCalls(reply: string): string {
  return reply
    .replaceAll("```", "'''")
    .replaceAll(/<(?=\/?(tool-use|function_calls|think))/g, "‹")
    .replaceAll(/@(?=[\w.-]+\()/g, "＠");
}
