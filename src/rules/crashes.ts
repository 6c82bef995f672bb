// What the errors that the engine raised say of a run. Nothing that the kit made up may accuse a plugin.
import type { Crash, ShownCrash } from "../evidence/call.ts";
import type { HandlerRun } from "../evidence/handler.ts";
import { comesFromMadeUp } from "../evidence/made-up.ts";
import type { PluginEvidence } from "../evidence/plugin.ts";
import { argumentsIn } from "../evidence/proof.ts";
import { isAction } from "../evidence/selectors.ts";
import { shorten } from "../system/values.ts";
import { quotes } from "./answer.ts";
import type { RanCall } from "./facts.ts";
import type { Doubt } from "./finding.ts";
import { doubtIf } from "./rule.ts";

export interface WeighedCrash {
  crash: Crash;
  /** The run did not go on after it. */
  isFinal: boolean;
  /** With "stand-in" it is no finding at all. */
  doubt: Doubt | undefined;
}

export function shown({ name, message, at, path, code }: Crash): ShownCrash {
  return { name, message: shorten(message, 300), at, path, usesArgs: code ? /\bargs\b.*$/.test(code) : undefined };
}

export function crashOfCall(ran: RanCall): WeighedCrash | undefined {
  const { call, execution, answer, hasFailed, plugin } = ran;
  const crashes = execution?.crashes.filter((crash) => !isForInventedName(crash, ran) && !isCheckOfInput(crash, ran));
  const sentNoMore = ({ afterRequests }: Crash): boolean => call.requests.length <= afterRequests;
  const final = crashes?.findLast(
    (crash) =>
      crash.escaped || (quotes(answer, crash.message) ? hasFailed || sentNoMore(crash) : hasFailed && crash.endedRun),
  );
  // Libraries, and the host's loader, try things that fail as a matter of course. So does a search for an optional file.
  const crash = final ?? crashes?.findLast((each) => isOwnFault(each) || (hasFailed && isOwnLack(each)));
  if (!crash || (!final && !hasFailed && !sentNoMore(crash))) return undefined;

  const isOnData = crash.kind === "wrong-value" && !isOnArgument(crash, ran);
  const isExplained = !quotes(answer, crash.message);
  const doubt = doubtIf({
    "stand-in": isOnData && crash.afterStandIn === "in-this-call",
    recovered: !final,
    "earlier-stand-in": isOnData && crash.afterStandIn,
    "made-up-setting": isOnData && comesFromMadeUp(crash, plugin.madeUp),
    "given-data": crash.kind === "unparsable",
    "optional-part": isExplained && isOwnLack(crash) && !/^Cannot find module '.*\.[cm]?[jt]s'/.test(crash.message),
    "expected-error": isExplained && !crash.escaped && crash.kind === "wrong-value",
  });
  return { crash, isFinal: Boolean(final), doubt };
}

export function crashOfHandler(run: HandlerRun, { madeUp }: PluginEvidence): WeighedCrash | undefined {
  const { outcome, readMadeUpInput, wentOutside } = run;
  if (!outcome || outcome.kind === "hung") return undefined;
  const said =
    outcome.kind === "threw" ? outcome.message : [outcome.declined, ...Object.values(outcome.fields)].join(" ");
  const crashes = run.crashes.filter(({ kind }) => kind !== "unparsable" || !(readMadeUpInput || wentOutside));
  const final = crashes.findLast(({ escaped, message }) => escaped || quotes(said, message));
  const crash = final ?? crashes.findLast(isOwnFault);
  if (!crash) return undefined;
  const isOnData = crash.kind === "wrong-value";
  const doubt = doubtIf({
    "stand-in": isOnData && crash.afterStandIn === "in-this-call",
    recovered: !final,
    "given-data": crash.kind === "unparsable",
    "earlier-stand-in": isOnData && crash.afterStandIn,
    "made-up-input": isOnData && readMadeUpInput,
    "made-up-setting": comesFromMadeUp(crash, madeUp),
  });
  return doubt === "recovered" && outcome.kind === "threw" ? undefined : { crash, isFinal: Boolean(final), doubt };
}

/** No denial explains an error that no data avoids. */
export function hasWrongCode(crashes: Crash[] = []): boolean {
  return crashes.some(({ kind, inOwnCode }) => kind === "wrong-code" && inOwnCode);
}

function isOwnFault({ inOwnCode, kind }: Crash): boolean {
  return inOwnCode && kind.startsWith("wrong");
}

function isOwnLack({ inOwnCode, escaped, kind }: Crash): boolean {
  return (inOwnCode || escaped) && kind.startsWith("missing");
}

/** A date, pattern or JSON that does not parse is a refusal where a test, a service or a made-up text supplied it. */
function isCheckOfInput({ kind, code, message, afterRequests }: Crash, { call, plugin }: RanCall): boolean {
  if (kind !== "unparsable") return false;
  const isOfArgument =
    argumentsIn(message, call.args).length > 0 || code.split(/[^\w$]+/).some((word) => Object.hasOwn(call.args, word));
  return !call.invented || afterRequests > 0 || plugin.madeUp !== undefined || isOfArgument;
}

/** The value that was wrong is one of the call's arguments, which no answer and no setting changes. */
function isOnArgument({ isInArguments, path: [first = ""] }: Crash, { execution, call }: RanCall): boolean {
  // A variable may share its name with an argument that was sent, and hold something else.
  return isInArguments === true || (execution?.reads.includes(first) === true && !(first in call.args));
}

/** A tool that looks a made-up name up among its own files is right not to find it. */
function isForInventedName({ kind, message }: Crash, { call }: RanCall): boolean {
  const isOwnFile = kind === "missing-file" || (kind === "missing-module" && message.startsWith("Cannot find module"));
  const choices = Object.entries(call.args).filter(([name]) => !isAction(name));
  const path = /'(.*?)'/.exec(message)?.[1] ?? "";
  return isOwnFile && argumentsIn(path, Object.fromEntries(choices)).length > 0;
}
