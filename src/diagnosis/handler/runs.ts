import type { Crash } from "../../evidence/call.ts";
import { describeDenials } from "../../evidence/denial.ts";
import type { Answered, HandlerEvidence, HandlerName, HandlerRun } from "../../evidence/handler.ts";
import { quoted, shorten } from "../../system/values.ts";
import { inDoubt } from "../denied.ts";
import { type Finding, finding, isError } from "../finding.ts";
import { comesFromMadeUp } from "../made-up.ts";
import { placeOf, type Subject } from "../plugin/subject.ts";

/** What one run of a handler shows. With no `refusal` and no error, it did its work. */
export interface RunJudgement {
  finding?: Finding;
  refusal?: string;
}

const NOT_WORDS = /\[object (Promise|Object)\]|\bundefined\b/;

const HOW_TO_ANSWER: Partial<Record<HandlerName["kind"], string>> = {
  service: "let start come to an end, and leave lasting work to a timer",
  route: "end the response on every path, or return false to pass the request on",
  method: "call respond(true, result), or return the result, on every path",
};

/** Such as `hook "agent_end"`. */
export function named({ kind, name }: HandlerName): string {
  return `${kind} ${quoted([name])}`;
}

/** The rules are those for tools: only the engine's own errors are crashes, and nothing that the kit made up accuses. */
export function judgeRun(run: HandlerRun, handler: HandlerEvidence, subject: Subject): RunJudgement {
  const judged = judgeAlone(run, handler, subject);
  const { finding: fault, refusal } = judged;
  if (run.crashes.some(({ kind, inOwnCode }) => kind === "wrong-code" && inOwnCode)) return judged;
  if (run.denials && (fault || refusal || !run.sharesDenials)) return { refusal: describeDenials(run.denials) };
  const earlier = subject.plugin.denials ?? [];
  return fault && isError(fault) && earlier.length > 0
    ? { finding: inDoubt(fault, earlier), refusal: describeDenials(earlier) }
    : judged;
}

function judgeAlone(run: HandlerRun, handler: HandlerEvidence, subject: Subject): RunJudgement {
  const { outcome } = run;
  const who = `The ${named(handler)}${run.isStop ? ", as it stopped," : ""}`;
  if (!outcome) return { refusal: "It had not settled when the run ended." };
  if (outcome.kind === "hung") {
    const doubt = outcome.isInBackground ? "Nothing waits for it, so it may be meant to run on." : doubtOver(run);
    const what = outcome.hasReturned ? "returned, and had given no answer" : "had not settled";
    const fix = `${HOW_TO_ANSWER[handler.kind] ?? "settle on every path, and time out what it waits for"}; if it is only slow, raise timeoutSeconds (or --timeout)`;
    return failed(
      `${who} ${what} after ${outcome.afterMs / 1000} s${handler.kind === "service" && !run.isStop ? ", and the gateway is not ready until it has" : ""}.`,
      fix,
      doubt,
    );
  }

  const said =
    outcome.kind === "threw" ? outcome.message : [outcome.declined, ...Object.values(outcome.fields)].join(" ");
  const crashes = run.crashes.filter(({ kind }) => kind !== "unparsable" || !(run.readMadeUpInput || run.wentOutside));
  const final = crashes.findLast(({ escaped, message }) => escaped || said.includes(message.slice(0, 100)));
  // Libraries try things that fail as a matter of course, and so does a search for an optional file.
  const crash =
    final ??
    crashes.findLast(({ inOwnCode, kind }) => inOwnCode && kind !== "unparsable" && !kind.startsWith("missing"));
  const threw = outcome.kind === "threw" ? `It threw: ${shorten(outcome.message, 300)}` : undefined;
  if (crash?.kind === "wrong-value" && crash.afterStandIn === "in-this-call")
    return { refusal: `It met an error that the stand-in's answer may have caused: ${shorten(crash.message, 200)}` };
  if (crash && (final || !threw)) {
    const doubt = final ? doubtAbout(crash, run, subject) : "It may have recovered.";
    const where = crash.at ? ` (${crash.at.file}:${crash.at.line})` : "";
    const what = `${final ? "failed with" : "caught"} a programming error${where}: ${crash.name}: ${shorten(crash.message, 300)}.`;
    const fix = subject.host.wording.fixFor(crash.message, "call", crash) ?? "correct the error above";
    const judged = failed(`${who} ${what}`, fix, doubt);
    return { ...judged, finding: judged.finding && { ...judged.finding, location: placeOf(crash, subject.plugin) } };
  }
  if (outcome.kind === "returned")
    return outcome.declined ? { refusal: shorten(outcome.declined, 300) } : checkText(who, outcome, run);
  // A request may be refused in this way, but the host holds it against anything else.
  if (run.readMadeUpInput) return { refusal: threw };
  const fix = "give it what it asks for in dispatch-probe.config.ts, or catch the error if it is expected";
  const warning = failed(
    `${who} threw: ${shorten(outcome.message, 300).replace(/\.$/, "")}.`,
    fix,
    "That is no programming error, so it may only lack something in this run.",
  );
  return { ...warning, refusal: threw };
}

/** A text for the user or the model, in which a value stands that was never turned into words. */
function checkText(who: string, { fields }: Answered, run: HandlerRun): RunJudgement {
  // A field that is not text, such as a whole message, may only be passing another plugin's words on.
  const text = Object.values(fields).find((each) => NOT_WORDS.test(each) && !/^(\{"|\[[{"])/.test(each));
  if (text === undefined) return {};
  const isCertain = text.includes("[object Promise]") || (text.includes("[object Object]") && !run.wentOutside);
  const fix = "await each promise, and put into the text only values that are there, as strings";
  return failed(
    `${who} answered: ${shorten(text, 150)}`,
    fix,
    isCertain ? undefined : "(It may lack that value only in this run.)",
  );
}

/** With a `doubt` it is a warning, and the run counts as refused. */
function failed(message: string, fix: string, doubt: string | undefined): RunJudgement {
  const whole = doubt ? `${message} ${doubt}` : message;
  return {
    finding: finding("handler-failed", { severity: doubt ? "warning" : "error", message: whole, fix }),
    refusal: doubt && whole,
  };
}

function doubtOver({ wentOutside, readMadeUpInput }: HandlerRun): string | undefined {
  if (wentOutside) return "It may be waiting for a service that is not there in this run.";
  return readMadeUpInput ? "The made-up input may be the cause." : undefined;
}

function doubtAbout(crash: Crash, run: HandlerRun, { plugin }: Subject): string | undefined {
  if (crash.kind === "unparsable") return "The data that it was given may be the cause.";
  if (crash.kind !== "wrong-value") return undefined;
  if (crash.afterStandIn) return "An earlier answer of the stand-in's may be the cause.";
  if (run.readMadeUpInput) return "The made-up input may be the cause.";
  return comesFromMadeUp(crash, plugin.madeUp) ? "A made-up setting may be the cause." : undefined;
}
