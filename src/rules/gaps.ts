// Where a value that a run lacked, or never turned into words, shows in what it gave.
import type { Mishaps, SentRequest } from "../evidence/call.ts";
import { parametersOf } from "../evidence/parameters.ts";
import { wasAnsweredByStandIn } from "../evidence/proof.ts";
import { isSecretSetting } from "../evidence/secret-names.ts";
import { registeredTool } from "../evidence/subject.ts";
import type { RanCall } from "./facts.ts";

/** Some tools accept a hint for the host beside their parameters. */
const HINT = /^_|^(debug|verbose|signal)$/;
/** As a step of a path, the value in a query or a form, or a text in JSON. */
const ABSENT_VALUE = /[/=]undefined(?![^/?&#.\s])|:"undefined"/;
const CONTEXT_LENGTH = 12;
const PRINTED_OBJECT = /\[object (?:Promise|Object|Response)\]/;

/** The names that a call read and was not sent, apart by whether its schema declares them. */
export function absentReads({ call, execution, plugin }: RanCall): { omitted: string[]; undeclared: string[] } {
  const { declared, open } = parametersOf(registeredTool(plugin, call.tool)?.schema);
  const absent = execution?.reads.filter((name) => !(name in call.args)) ?? [];
  return {
    omitted: absent.filter((name) => declared.has(name)),
    undeclared: absent.filter((name) => !open && !declared.has(name) && !isSecretSetting(name) && !HINT.test(name)),
  };
}

/** The first request in which `undefined` stands for a value, or for the one of this name. */
export function requestWithGap({ call }: Pick<RanCall, "call">, name?: string): SentRequest | undefined {
  if (countOfUndefined(JSON.stringify(call.args)) > 0) return undefined;
  return call.requests.find(({ url, body }, index) => {
    const sent = `${url} ${body}`;
    if (name !== undefined) return sent.includes(`${name}=undefined`) || sent.includes(`"${name}":"undefined"`);
    // A later request may have it from an answer of the stand-in's.
    return ABSENT_VALUE.test(sent) && !wasAnsweredByStandIn({ requests: call.requests.slice(0, index) });
  });
}

/**
 * Whether the word `undefined` in an answer stands for a value. It is "proven" if the call with more arguments has
 * something else between the same words, and "unclear" if there is no such call, or that answers in other words.
 */
export function gapInAnswer({ call, answer }: RanCall): "proven" | "unclear" | undefined {
  const parts = answer.split("undefined");
  if (parts.length === 1 || wasAnsweredByStandIn(call) || countOfUndefined(JSON.stringify(call.args)) > 0)
    return undefined;
  const fuller = call.fuller?.answer;
  if (fuller === undefined) return "unclear";
  if (countOfUndefined(fuller) >= parts.length - 1) return undefined;
  const isFilled = parts.slice(1).some((part, index) => {
    const [before, after] = [parts[index]?.slice(-CONTEXT_LENGTH) ?? "", part.slice(0, CONTEXT_LENGTH)];
    const start = fuller.indexOf(before);
    return start >= 0 && fuller.includes(after, start + before.length) && !fuller.includes(`${before}undefined`);
  });
  return isFilled ? "proven" : "unclear";
}

/** What the engine prints for an object, where a text has it. With no tap, only a text of nothing else is proof. */
export function misprintIn(
  text: string,
  { printed }: Partial<Mishaps> = {},
): { print: string; isSeen: boolean } | undefined {
  const print = printed ? printed.find((each) => text.includes(each)) : PRINTED_OBJECT.exec(text)?.[0];
  return print ? { print, isSeen: printed !== undefined || isAllOf(text, print) } : undefined;
}

export function isAllOf(text: string, print: string): boolean {
  return /^[\s,]*$/.test(text.replaceAll(print, ""));
}

function countOfUndefined(text: string): number {
  return text.split("undefined").length - 1;
}
