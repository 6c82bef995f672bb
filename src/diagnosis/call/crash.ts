import type { Crash } from "../../evidence/call.ts";
import { isAction } from "../../evidence/selectors.ts";
import { quoted, shorten } from "../../system/values.ts";
import { type Finding, finding } from "../finding.ts";
import { comesFromMadeUp } from "../made-up.ts";
import { placeOf } from "../plugin/subject.ts";
import { argumentsIn } from "./proof.ts";
import type { RanCall } from "./subject.ts";

/** What the errors that the engine raised during a call say of it. */
export interface CrashJudgement {
  finding?: Finding;
  /** The call is no dispatch, whatever it answered. */
  mayHaveEndedWork: boolean;
}

export function weighCrashes(ran: RanCall): CrashJudgement {
  const crashes =
    ran.execution?.crashes.filter((crash) => !isForInventedName(crash, ran) && !isCheckOfInput(crash, ran)) ?? [];
  const final = crashes.findLast((crash) => isTheAnswer(crash, ran));
  if (final) {
    if (mayComeFromStandIn(final, ran) && final.afterStandIn === "in-this-call") return { mayHaveEndedWork: true };
    const found = crashed(final, ran, "failed with a programming error", doubtAbout(final, ran));
    return { finding: found, mayHaveEndedWork: true };
  }

  // Libraries, and the host's loader, try things that fail as a matter of course. So does a search for an optional file.
  const caught = crashes.findLast(
    ({ inOwnCode, kind }) => inOwnCode && kind !== "unparsable" && (ran.answer.failed || !kind.startsWith("missing")),
  );
  if (!caught) return { mayHaveEndedWork: false };
  const wentOnToAsk = ran.call.requests.length > caught.afterRequests;
  if (wentOnToAsk && !ran.answer.failed) return { mayHaveEndedWork: false };
  const mayHaveEndedWork = argumentsIn(ran.answer.text, ran.call.args).length === 0;
  if (mayComeFromStandIn(caught, ran) && caught.afterStandIn === "in-this-call") return { mayHaveEndedWork };
  const doubt = `It may have recovered, and answered: ${shorten(ran.answer.text, 150)}`;
  return { finding: crashed(caught, ran, "caught a programming error", doubt), mayHaveEndedWork };
}

/** It came out of the tool, or the tool gave its words, or those of the `catch` that got it, in place of an answer. */
function isTheAnswer(crash: Crash, { answer, call }: RanCall): boolean {
  if (crash.escaped) return true;
  const { catchClause = "" } = crash;
  const sentNoMore = call.requests.length === crash.afterRequests;
  const givesUp = /\b(return|throw|raise|yield)\b/.test(catchClause);
  if (!isQuoted(crash, answer.text)) {
    const texts = [...catchClause.matchAll(/["'`]([^"'`$\n]{8,})/g)].map(([, text]) => text ?? "");
    return answer.failed && sentNoMore && givesUp && texts.some((text) => answer.text.includes(text));
  }
  const mayHaveGoneOn = catchClause !== "" && !givesUp && argumentsIn(answer.text, call.args).length > 0;
  return answer.failed || (sentNoMore && !mayHaveGoneOn);
}

function isQuoted({ message }: Crash, text: string): boolean {
  const words = message.split("\n")[0] ?? "";
  return [words, JSON.stringify(words).slice(1, -1)].some((spelling) => text.includes(spelling.slice(0, 100)));
}

/** Why a crash that ended a call may not be the plugin's fault. */
function doubtAbout(crash: Crash, ran: RanCall): string | undefined {
  if (mayComeFromStandIn(crash, ran)) return "An earlier answer of the stand-in's may be the cause.";
  if (!isOnArgument(crash, ran) && comesFromMadeUp(crash, ran.plugin.madeUp))
    return "A made-up setting may be the cause.";
  if (crash.kind === "unparsable") return "The data that it was given may be the cause.";
  const isExplained = !isQuoted(crash, ran.answer.text);
  if (isExplained && crash.kind.startsWith("missing") && !/^Cannot find module '.*\.[cm]?[jt]s'/.test(crash.message))
    return `It may be optional, or made later; the tool answered: ${shorten(ran.answer.text, 150)}`;
  // Code may well count on an error to tell it that a value is absent.
  if (isExplained && !crash.escaped && crash.kind === "wrong-value")
    return `It may have expected that, and answered: ${shorten(ran.answer.text, 150)}`;
  return undefined;
}

/** A date, pattern or JSON that does not parse is a refusal where a test, a service or a made-up text supplied it. */
function isCheckOfInput({ kind, code, message, afterRequests }: Crash, { call, plugin }: RanCall): boolean {
  if (kind !== "unparsable") return false;
  const isOfArgument =
    argumentsIn(message, call.args).length > 0 || code.split(/[^\w$]+/).some((word) => Object.hasOwn(call.args, word));
  return !call.invented || afterRequests > 0 || plugin.madeUp !== undefined || isOfArgument;
}

function mayComeFromStandIn(crash: Crash, ran: RanCall): boolean {
  return crash.kind === "wrong-value" && crash.afterStandIn !== undefined && !isOnArgument(crash, ran);
}

/** The value that was wrong is one of the call's arguments, which no answer and no setting changes. */
function isOnArgument({ path: [first = "", second = ""] }: Crash, { execution, call }: RanCall): boolean {
  const reads = execution?.reads ?? [];
  if (/^(raw)?(params|args|arguments|input)$/i.test(first)) return reads.includes(second);
  // A variable may share its name with an argument that was sent, and hold something else.
  return reads.includes(first) && !(first in call.args);
}

/** A tool that looks a made-up name up among its own files is right not to find it. */
function isForInventedName({ kind, message }: Crash, { call }: RanCall): boolean {
  const isOwnFile = kind === "missing-file" || (kind === "missing-module" && message.startsWith("Cannot find module"));
  const choices = Object.entries(call.args).filter(([name]) => !isAction(name));
  const path = /'(.*?)'/.exec(message)?.[1] ?? "";
  return isOwnFile && argumentsIn(path, Object.fromEntries(choices)).length > 0;
}

/** With a `doubt` it is a warning. */
function crashed(crash: Crash, { call, execution, plugin, host }: RanCall, what: string, doubt?: string): Finding {
  const where = crash.at ? ` (${crash.at.file}:${crash.at.line})` : "";
  const remedy = execution?.misplacedReads.length
    ? `read the arguments where the host puts them: ${host.wording.executeSignature}`
    : (host.wording.fixFor(crash.message, "call", crash) ?? "correct the error above");
  const mayLackSetting = call.invented && plugin.manifest.unsetSettings.some((name) => crash.code.includes(name));
  return finding("tool-crashed", {
    severity: doubt ? "warning" : "error",
    message: `${quoted([call.tool])} ${what}${where}: ${crash.name}: ${shorten(crash.message, 300)}${doubt ? `. ${doubt}` : ""}`,
    fix: `${remedy}${mayLackSetting ? "; if a setting is missing, throw an Error that names it" : ""}`,
    location: placeOf(crash, plugin) ?? plugin.entry,
  });
}
