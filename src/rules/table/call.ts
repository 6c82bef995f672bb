import { type DeliveredResult, type Returned, weightOf } from "../../evidence/call.ts";
import { partsOf } from "../../evidence/forms.ts";
import { parametersOf } from "../../evidence/parameters.ts";
import { denialsOf, wasAnsweredByStandIn } from "../../evidence/proof.ts";
import { isSelector } from "../../evidence/selectors.ts";
import { factoryOf, placeOf, registeredTool } from "../../evidence/subject.ts";
import { shorten } from "../../system/values.ts";
import { lackedSettings, readNone, readsAsFailure, unread } from "../answer.ts";
import { crashOfCall, hasWrongCode, shown } from "../crashes.ts";
import { hasArrived, isEmpty } from "../delivery.ts";
import type { MadeCall, RanCall } from "../facts.ts";
import { absentReads, gapInAnswer, isAllOf, misprintIn, requestWithGap } from "../gaps.ts";
import { because, doubtIf, doubtOver, type Remarks, rulesOver } from "../rule.ts";

const MAX_NAMES = 8;
const MIN_CUT_WEIGHT = 4000;
const made = rulesOver<MadeCall>();
const { error, warning } = rulesOver<RanCall>();

const notOffered = made.error(({ call: { tool, agent, model, awaitedSeconds }, plugin, host }) => {
  if (model.offered) return undefined;
  const factory = factoryOf(plugin, tool);
  const logged = plugin.log.findLast((line) => host.isToolComplaint(line) && line.split(/[^\w-]+/).includes(tool));
  const wasGivenEarlier = factory?.outcome === "nothing" || factory?.outcome === "threw";
  return { agent, awaitedSeconds, wasGivenEarlier, said: wasGivenEarlier ? factory.error : logged };
});

/** For a call that its plugin never ran. The first that fits is the cause. */
export const unrunCallRules = {
  "not-offered/to-agent": made.error((facts) => (facts.call.wasCutOff ? undefined : notOffered.when(facts))),
  "bad-schema/by-host": made.error(({ call: { schemaRejection: said } }) =>
    said ? { said: shorten(said, 300) } : undefined,
  ),
  "bad-schema/dropped": made.error(({ call: { dropped } }) =>
    dropped?.kind === "odd-block-type" ? because(dropped) : undefined,
  ),
  "malformed-tool/dropped": made.error(({ call }) => because(call.dropped)),
  "name-conflict/answered": made.error(({ call: { executions, audit, approval } }) => {
    const other = executions?.[0]?.plugin;
    return approval !== "denied" && (other || audit[0]?.outcome === "success") ? { other } : undefined;
  }),
};

/** For a call that kept its turn from completing. */
export const disruptionRules = {
  "tool-hung/unread": error(({ host, call: { disruption }, execution }) =>
    host.isAgent && disruption?.kind === "hung" && execution?.outcome ? {} : undefined,
  ),
  // A host may end over a result that it cannot use. The result is then the fault to name.
  "bad-result/fatal": error((ran) => {
    const [{ disruption }, shape] = [ran.call, returned(ran)?.oddShape];
    return disruption?.kind === "host-crashed" && shape ? { shape, detail: disruption.detail } : undefined;
  }),
  "tool-crashed/server": error((ran) => {
    const { disruption } = ran.call;
    const doubt = doubtIf({ "stand-in": wasAnsweredByStandIn(ran.call) && !isWrongCode(ran) });
    return disruption?.kind === "server-ended" ? unlessDenied(ran, { detail: disruption.detail, doubt }) : undefined;
  }),
  "tool-hung": error((ran) => {
    const { disruption } = ran.call;
    if (disruption?.kind !== "hung") return undefined;
    // A tool may wait for a status that the stand-in never gives.
    const doubt = doubtIf({ "stand-in": wasAnsweredByStandIn(ran.call) && !isWrongCode(ran) });
    return unlessDenied(ran, { afterMs: disruption.afterMs, doubt });
  }),
  "host-crashed/call": error((ran) => {
    const { disruption } = ran.call;
    if (disruption?.kind !== "host-crashed") return undefined;
    // An odd answer may explain an uncaught error. No answer is a reason to end the process on purpose.
    const mayBeFromAnswer = disruption.isWrongCode === false && wasAnsweredByStandIn(ran.call) && !isWrongCode(ran);
    return unlessDenied(ran, { detail: disruption.detail, doubt: doubtIf({ "stand-in": mayBeFromAnswer }) });
  }),
};

/** For a call that ran to its end. The first error is the cause, and stands alone. */
export const callRules = {
  "not-offered/to-agent": notOffered,
  "dispatched-twice": error(({ call: { executions = [] } }) =>
    executions.length > 1 ? { runs: executions.length } : undefined,
  ),
  "unregistered-tool/unknown": error(({ execution, answer }) =>
    execution?.isUnknown ? { answer: shorten(answer, 200) } : undefined,
  ),
  "tool-crashed/error": error((ran) => {
    const { call, execution, plugin } = ran;
    const { crash, isFinal, doubt } = crashOfCall(ran) ?? {};
    if (!crash || doubt === "stand-in" || (doubt && denialsOf(call).length > 0)) return undefined;
    return unlessDenied(ran, {
      crash: shown(crash),
      isFinal,
      doubt,
      answer: doubt && !crash.escaped ? shorten(ran.answer, 150) : undefined,
      hasMisplacedReads: Boolean(execution?.misplacedReads.length),
      mayLackSetting: call.invented && plugin.manifest.unsetSettings.some((name) => crash.code.includes(name)),
      location: placeOf(crash, plugin),
    });
  }),

  // A tool that merely reads nothing may have an empty store, or no need of its input.
  // A tool that accepts both signatures looks on the call id first, and then finds its parameters.
  "arguments-ignored/misplaced": error((ran) => {
    const names = ran.execution?.misplacedReads ?? [];
    return readNone(ran) && names.length > 0 ? { ...ignoring(ran), names } : undefined;
  }),
  "arguments-ignored/call-id": error((ran) => {
    const { requests, callId } = ran.call;
    const isCallId = (body: string): boolean =>
      [callId, `tool_search_code:${callId}`].some((id) => body.startsWith(`"${id}`));
    return readNone(ran) && requests.some(({ body }) => isCallId(body)) ? ignoring(ran) : undefined;
  }),
  "arguments-ignored/other-names": error((ran) => {
    const { call, plugin } = ran;
    const { omitted, undeclared } = absentReads(ran);
    const missed = unread(ran);
    // Given those names too, it went on to its own, so it had only stopped early.
    if (undeclared.length === 0 || missed.length === 0 || missed.some((name) => call.fuller?.reads.includes(name)))
      return undefined;
    const [readOnlyOthers, gap] = [readNone(ran) && omitted.length === 0, gapInAnswer(ran)];
    const isProven = gap === "proven" || requestWithGap(ran) !== undefined;
    if (!isProven && !readOnlyOthers && !gap) return undefined;
    const mayLackSetting =
      call.invented && !call.fuller && call.requests.length === 0 && lackedSettings(plugin).length > 0;
    const doubt = isProven ? undefined : doubtIf({ "own-words": !readOnlyOthers, "missing-setting": mayLackSetting });
    return { doubt, ...ignoring(ran), names: undeclared.slice(0, MAX_NAMES) };
  }),
  // An optional parameter was left out, as a model may, and the tool used it all the same.
  "arguments-ignored/omitted": error((ran) => {
    const { declared, required } = parametersOf(registeredTool(ran.plugin, ran.call.tool)?.schema);
    const { omitted } = absentReads(ran);
    if (ran.hasFailed || omitted.length === 0 || omitted.some((name) => required.includes(name))) return undefined;
    const named = omitted.filter((name) => requestWithGap(ran, name));
    // A gap that all the arguments do not fill is no argument's.
    const request = named.length === 0 && ran.call.fuller?.sentGap ? undefined : requestWithGap(ran, named[0]);
    const gap = request ? "proven" : gapInAnswer(ran);
    if (named.length === 0 && !(ran.call.fuller && gap)) return undefined;
    return {
      names: (named.length > 0 ? named : omitted).slice(0, MAX_NAMES),
      reached: request ? "request" : "result",
      text: shorten(request?.url ?? ran.answer, 200),
      // A schema can seldom say that one action needs what the others do not, and a model would send it.
      doubt: doubtIf({ "other-action": [...declared.keys()].some(isSelector), "own-words": gap === "unclear" }),
      ...denied(ran),
    };
  }),

  "bad-result/too-large": error((ran) => {
    const limitMb = returned(ran)?.exceededLimitMb;
    return limitMb === undefined ? undefined : { limitMb };
  }),
  "bad-result/loss": error((ran) => {
    const loss = because(returned(ran)?.loss);
    // A result that a server builds from the stand-in's answer may lack what a real one has.
    const mayBeFromAnswer = wasAnsweredByStandIn(ran.call) && returned(ran)?.loss?.kind !== "noise-on-line";
    return loss && { ...loss, doubt: loss.doubt ?? doubtIf({ "stand-in": mayBeFromAnswer }), ...denied(ran) };
  }),
  "bad-result/misprint": error((ran) => {
    const { call, execution, answer, hasFailed } = ran;
    const { print, isSeen } = (!hasFailed && misprintIn(returned(ran)?.text ?? "", execution)) || {};
    if (!print || JSON.stringify(call.args).includes(print)) return undefined;
    // The stand-in may have put an object where a text belongs.
    if (print === "[object Object]" && wasAnsweredByStandIn(call) && !isAllOf(answer, print)) return undefined;
    return { print, answer: shorten(answer, 200), doubt: doubtIf({ "own-words": !isSeen }), ...denied(ran) };
  }),
  "bad-result/undelivered": error((ran) => {
    const { call, hasFailed } = ran;
    const [given, { result }] = [returned(ran), call.model];
    const what = !result ? ("missing" as const) : fateOf(given, result, hasFailed);
    // An agent may keep a long result in a file, and give the model only its path.
    const isCut = ran.host.isAgent && result && !result.isHostError && (given?.weight ?? 0) > MIN_CUT_WEIGHT;
    if (!what || isCut || given?.loss || given?.exceededLimitMb) return undefined;
    return {
      what,
      shape: given?.oddShape,
      said: what === "replaced" ? shorten(ran.answer, 80) : undefined,
      got: shorten(result?.text.replaceAll(/\s+/g, " ") ?? "", 200),
      isCodeMode: partsOf(call.form).surface === "code-mode",
      ...denied(ran),
    };
  }),

  "bad-result/stray-block": error((ran) => {
    const [given, { result }] = [returned(ran), ran.call.model];
    // The stand-in may have put an object where a text belongs.
    if (!given?.stray || !result || (given.stray.lacksOnlyText && wasAnsweredByStandIn(ran.call))) return undefined;
    const { type, json } = given.stray;
    const isLost = type === "image" || !hasArrived({ ...given, text: "", data: json, hasMedia: false }, result);
    return isLost ? { type: shorten(type, 40), doubt: doubtIf({ intended: type !== "image" }) } : undefined;
  }),
  "bad-result/image-as-text": warning((ran) =>
    returned(ran)?.hasMedia && /"type\\?":\s*\\?"image\\?"[^]*[\w+/]{60}/.test(ran.call.model.result?.whole ?? "")
      ? {}
      : undefined,
  ),
  "result-cut": warning((ran) => {
    const [{ weight = 0, data } = {}, { result }] = [returned(ran), ran.call.model];
    // Code gets the details in place of the text. A host that masks a key shortens a result a little.
    if (!result || result.isHostError || (data && partsOf(ran.call.form).surface === "code-mode")) return undefined;
    const share = weightOf(result.whole) / weight;
    return weight > MIN_CUT_WEIGHT && share < 0.98
      ? { percent: Math.floor(share * 100), kept: result.whole.length }
      : undefined;
  }),

  "failure-audited-as-success": warning((ran) => {
    const { call, host, plugin, answer, hasFailed } = ran;
    const isMissed = !plugin.server && host.recordsFailures && call.audit[0]?.outcome === "success";
    return isMissed && (hasFailed || readsAsFailure(ran)) ? { answer: shorten(answer, 120) } : undefined;
  }),
};

function returned({ execution }: RanCall): Returned | undefined {
  return execution?.outcome?.kind === "returned" ? execution.outcome : undefined;
}

function fateOf(
  given: Returned | undefined,
  result: DeliveredResult,
  hasFailed: boolean,
): "empty" | "rejected" | "replaced" | undefined {
  // An empty text is a true answer, as of an empty file or a search with no hits.
  if (given && isEmpty(given)) return given.oddShape ? "empty" : undefined;
  if (result.isHostError && (!hasFailed || given?.oddShape)) return "rejected";
  return given && !hasArrived(given, result) ? "replaced" : undefined;
}

function ignoring(ran: RanCall): Remarks & { sent: string[]; answer: string } {
  return { sent: unread(ran).slice(0, MAX_NAMES), answer: shorten(ran.answer, 200), ...denied(ran) };
}

function isWrongCode({ call: { disruption }, execution }: RanCall): boolean {
  return (disruption?.kind === "host-crashed" && disruption.isWrongCode === true) || hasWrongCode(execution?.crashes);
}

function denied(ran: RanCall): Remarks {
  return isWrongCode(ran) ? {} : doubtOver(denialsOf(ran.call));
}

/** A crash after a denial in its own call is no finding. After one while its plugin loaded, it is in doubt. */
function unlessDenied<Particulars>(ran: RanCall, found: Particulars & Remarks): (Particulars & Remarks) | undefined {
  if (isWrongCode(ran)) return found;
  return denialsOf(ran.call).length > 0 ? undefined : { ...found, ...(!found.doubt && doubtOver(ran.plugin.denials)) };
}
