import { unescape } from "node:querystring";
import type { SentRequest } from "../../evidence/call.ts";
import { isSecretSetting } from "../../evidence/secret-names.ts";
import { quoted, shorten } from "../../system/values.ts";
import { type Finding, finding } from "../finding.ts";
import { isSelector } from "../../evidence/selectors.ts";
import { parametersOf } from "../parameters.ts";
import { registeredTool } from "../plugin/subject.ts";
import { asksForSettings, speaksOfSettings } from "../settings-hint.ts";
import { isOneLiner, wasAnsweredByStandIn } from "./answer.ts";
import type { RanCall } from "./subject.ts";

const UNDEFINED = /\bundefined\b/;

/** Only on positive evidence: a tool that merely reads nothing may have an empty store, or no need of its input. */
export function checkArgumentsIgnored(ran: RanCall): Finding | undefined {
  return inWrongPlace(ran) ?? underOtherNames(ran) ?? withOmittedOne(ran);
}

/** A missing setting may have kept it from its work, whether or not it flags a failure. */
export function mayHaveStoppedEarly(ran: RanCall): boolean {
  const { call, answer, plugin } = ran;
  if (!call.invented || !isOneLiner(answer.text)) return false;
  const readNone = unread(ran).length > 0 && unread(ran).length === Object.keys(call.args).length;
  return (
    asksForSettings(answer.text) || (readNone && call.requests.length === 0 && speaksOfSettings(answer.text, plugin))
  );
}

function inWrongPlace(ran: RanCall): Finding | undefined {
  const { call, execution, plugin, host } = ran;
  const sent = Object.keys(call.args);
  // A tool that accepts both signatures looks on the call id first, and then finds its parameters.
  if (!execution || sent.length === 0 || unread(ran).length < sent.length) return undefined;
  const fix = `read the arguments where the host puts them: ${host.wording.executeSignature}`;
  if (execution.misplacedReads.length > 0)
    return ignored(ran, `looked for ${quoted(execution.misplacedReads)} on another of its arguments`, fix);

  // An executor that takes the call id alone can never see its parameters.
  if (registeredTool(plugin, call.tool)?.arity !== 1) return undefined;
  if (
    call.requests.some(
      ({ body }) => body.startsWith(`"${call.callId}`) || body.startsWith(`"tool_search_code:${call.callId}`),
    )
  )
    return ignored(ran, "sent its call id in their place", fix);
  const reached = whereUndefinedReached(ran);
  return reached && ignored(ran, `takes only the call id, so undefined reached its ${reached}`, fix);
}

function underOtherNames(ran: RanCall): Finding | undefined {
  const { call, execution, plugin, answer } = ran;
  const { declared, required, open } = parametersOf(registeredTool(plugin, call.tool)?.schema);
  // Some tools accept a key or a hint for the host beside their parameters.
  const others = (execution?.reads ?? []).filter(
    (name) =>
      !declared.has(name) &&
      !(name in call.args) &&
      !isSecretSetting(name) &&
      !/^_|^(debug|verbose|signal)$/.test(name),
  );
  const missed = unread(ran);
  if (others.length === 0 || missed.length === 0 || open) return undefined;
  const readOnlyOthers =
    missed.length === Object.keys(call.args).length && !execution?.reads.some((name) => declared.has(name));
  const stoppedForSetting = speaksOfSettings(answer.text, plugin) && !complainsOf([...others, ...missed], answer.text);
  // An answer may use the word for itself, and an optional parameter may simply have been of no use.
  const isInAnswer =
    whereUndefinedReached(ran) === "result" && missed.some((name) => required.includes(name) || isAmong(name, others));
  const isInRequest = !UNDEFINED.test(JSON.stringify(call.args)) && call.requests.some(hasUndefined);
  if (!(readOnlyOthers && !stoppedForSetting) && !isInAnswer && !isInRequest) return undefined;
  const fix = `it looks for ${quoted(others.slice(0, 8))}, so use the same names in the schema and in the executor`;
  return ignored(ran, `read ${quoted(others.slice(0, 8))} in their place`, fix);
}

/** An optional parameter was left out, as a model may, and the tool used it all the same. */
function withOmittedOne(ran: RanCall): Finding | undefined {
  const { call, execution, plugin, answer } = ran;
  const { declared, required } = parametersOf(registeredTool(plugin, call.tool)?.schema);
  const omitted = (execution?.reads ?? []).filter((name) => declared.has(name) && !(name in call.args));
  if (answer.failed || omitted.length === 0 || omitted.some((name) => required.includes(name))) return undefined;
  const named = omitted.filter((name) =>
    call.requests.some(({ url, body }) =>
      [`${name}=undefined`, `"${name}":"undefined"`].some((part) => (url + body).includes(part)),
    ),
  );
  const isNew = call.fullerAnswer !== undefined && !UNDEFINED.test(call.fullerAnswer);
  const reached = named.length > 0 ? "request" : isNew ? whereUndefinedReached(ran) : undefined;
  if (!reached) return undefined;
  const names = quoted((named.length > 0 ? named : omitted).slice(0, 8));
  return finding("arguments-ignored", {
    // A schema can seldom say that one action needs what the others do not, and a model would send it.
    severity: [...declared.keys()].some(isSelector) ? "warning" : "error",
    message: `${quoted([call.tool])} was called without the optional ${names}, and undefined reached its ${reached}: ${shorten(reached === "request" ? (call.requests[0]?.url ?? "") : answer.text, 200)}`,
    fix: "give the parameter a default, leave it out where it is absent, or make it required",
  });
}

/** What follows an answer of the stand-in's may have its `undefined` from there. */
function whereUndefinedReached({ call, answer }: RanCall): "request" | "result" | undefined {
  const [first] = call.requests;
  if (UNDEFINED.test(JSON.stringify(call.args))) return undefined;
  if (first && hasUndefined(first)) return "request";
  return UNDEFINED.test(answer.text) && !wasAnsweredByStandIn(call) ? "result" : undefined;
}

function hasUndefined({ url, body }: SentRequest): boolean {
  const { pathname, search } = new URL(url);
  return UNDEFINED.test(unescape(`${pathname} ${search} ${body}`));
}

/** The parameters that were sent and not read. */
function unread({ call, execution }: RanCall): string[] {
  if (!execution || execution.readEverything) return [];
  return Object.keys(call.args).filter((name) => !execution.reads.includes(name));
}

/** In another spelling, or as a part. */
function isAmong(name: string, others: string[]): boolean {
  const [ours = "", ...theirs] = [name, ...others].map((each) => each.toLowerCase().replaceAll(/[_-]/g, ""));
  return theirs.some((other) => other.includes(ours) || ours.includes(other));
}

function complainsOf(names: string[], text: string): boolean {
  const words = text.split(/[^\w$]+/);
  return names.some((name) => words.includes(name));
}

function ignored(ran: RanCall, how: string, fix: string): Finding {
  const sent = quoted(unread(ran).slice(0, 8));
  return finding("arguments-ignored", {
    message: `${quoted([ran.call.tool])} was sent ${sent}, but ${how}. It answered: ${shorten(ran.answer.text, 200)}`,
    fix,
  });
}
