import type { Crash } from "../../evidence/call.ts";
import { fixForProgrammingError } from "../../evidence/engine-errors.ts";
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
  const crashes = ran.execution?.crashes.filter((crash) => !isForInventedName(crash, ran)) ?? [];
  const final = crashes.findLast((crash) => isTheAnswer(crash, ran));
  if (final) {
    if (mayComeFromStandIn(final, ran) && final.afterStandIn === "in-this-call") return { mayHaveEndedWork: true };
    const doubt = mayComeFromStandIn(final, ran)
      ? "An earlier answer of the stand-in's may be the cause."
      : !isOnArgument(final, ran) && comesFromMadeUp(final, ran.plugin.madeUp)
        ? "A made-up setting may be the cause."
        : undefined;
    return { finding: crashed(final, ran, "failed with a programming error", doubt), mayHaveEndedWork: true };
  }

  // Libraries, and the host's loader, try things that fail as a matter of course. So does a search for an optional file.
  const caught = crashes.findLast(
    ({ inOwnCode, kind }) => inOwnCode && (ran.answer.failed || !kind.startsWith("missing")),
  );
  if (!caught) return { mayHaveEndedWork: false };
  const wentOnToAsk = ran.call.requests.length > caught.afterRequests;
  if (wentOnToAsk && !ran.answer.failed) return { mayHaveEndedWork: false };
  const mayHaveEndedWork = argumentsIn(ran.answer.text, ran.call.args).length === 0;
  if (mayComeFromStandIn(caught, ran) && caught.afterStandIn === "in-this-call") return { mayHaveEndedWork };
  const doubt = `It may have recovered, and answered: ${shorten(ran.answer.text, 150)}`;
  return { finding: crashed(caught, ran, "caught a programming error", doubt), mayHaveEndedWork };
}

/** It came out of the tool, or the tool gave its words in place of an answer. */
function isTheAnswer({ escaped, message, afterRequests }: Crash, { answer, call }: RanCall): boolean {
  if (escaped) return true;
  const words = message.split("\n")[0] ?? "";
  const isQuoted = [words, JSON.stringify(words).slice(1, -1)].some((spelling) =>
    answer.text.includes(spelling.slice(0, 100)),
  );
  return isQuoted && (answer.failed || call.requests.length === afterRequests);
}

function mayComeFromStandIn(crash: Crash, ran: RanCall): boolean {
  return crash.kind === "wrong-value" && crash.afterStandIn !== undefined && !isOnArgument(crash, ran);
}

/** The value that was wrong is one of the call's arguments, which no answer and no setting changes. */
function isOnArgument({ path: [first = "", second = ""] }: Crash, { execution }: RanCall): boolean {
  const name = /^(raw)?(params|args|arguments|input)$/i.test(first) ? second : first;
  return execution?.reads.includes(name) === true;
}

/** A tool that looks a made-up name up among its own files is right not to find it. */
function isForInventedName({ kind, message }: Crash, { call }: RanCall): boolean {
  const isOwnFile = kind === "missing-file" || (kind === "missing-module" && message.startsWith("Cannot find module"));
  const choices = Object.entries(call.args).filter(([name]) => !/^(action|op|operation|command|mode)$/i.test(name));
  const path = /'(.*?)'/.exec(message)?.[1] ?? "";
  return isOwnFile && argumentsIn(path, Object.fromEntries(choices)).length > 0;
}

/** With a `doubt` it is a warning. */
function crashed(crash: Crash, { call, execution, plugin, host }: RanCall, what: string, doubt?: string): Finding {
  const where = crash.at ? ` (${crash.at.file}:${crash.at.line})` : "";
  const remedy = execution?.misplacedReads.length
    ? `read the arguments where the host puts them: ${host.wording.executeSignature}`
    : (fixForProgrammingError(crash.message) ?? "correct the error above");
  const mayLackSetting = call.invented && plugin.manifest.unsetSettings.some((name) => crash.code.includes(name));
  return finding("tool-crashed", {
    severity: doubt ? "warning" : "error",
    message: `${quoted([call.tool])} ${what}${where}: ${crash.name}: ${shorten(crash.message, 300)}${doubt ? `. ${doubt}` : ""}`,
    fix: `${remedy}${mayLackSetting ? "; if a setting is missing, throw an Error that names it" : ""}`,
    location: placeOf(crash, plugin) ?? plugin.entry,
  });
}
