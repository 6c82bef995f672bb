import type { Dropping } from "../evidence/cause.ts";
import type { handlerRules, hostErrorRules, runRules } from "../rules/table/handler.ts";
import { explain } from "./hosts/index.ts";
import { opening, programmingError, type Sentences, type Topic, withoutStop } from "./sentences.ts";

const HOW_TO_ANSWER: Partial<Record<Topic["kind"], string>> = {
  service: "let start come to an end, and leave lasting work to a timer",
  route: "end the response on every path, or return false to pass the request on",
  method: "call respond(true, result), or return the result, on every path",
};

const AT_TIMES: Partial<Record<Dropping["kind"], string>> = {
  "takes-no-arguments": " with arguments",
  "partly-in-full-copy": " in one of its registrations",
};

type HandlerRules = typeof runRules & Omit<typeof handlerRules, `service-not-shared/${string}`> & typeof hostErrorRules;

export const handlerSentences: Sentences<HandlerRules> = {
  "handler-failed/hung": ({ isStop, hasReturned, afterMs, effect }, topic) => {
    const what = hasReturned ? "returned, and had given no answer" : "had not settled";
    const delay = topic.kind === "service" && !isStop ? ", and the gateway is not ready until it has" : "";
    return [
      `${who(topic, isStop)} ${what} after ${afterMs / 1000} s${delay}.${blocking(effect)}`,
      `${HOW_TO_ANSWER[topic.kind] ?? "settle on every path, and time out what it waits for"}; if it is only slow, raise timeoutSeconds (or --timeout)`,
    ];
  },
  "handler-failed/crashed": ({ isStop, crash, isFinal, effect }, about) => [
    `${who(about, isStop)} ${programmingError(crash, isFinal)}.${blocking(effect)}`,
    about.host.wording.fixFor(crash.message, "call", crash) ?? "correct the error above",
  ],
  "handler-failed/threw": ({ isStop, thrown }, topic) => [
    `${who(topic, isStop)} threw: ${withoutStop(thrown)}. That is no programming error, so it may only lack something in this run.`,
    "give it what it asks for in dispatch-probe.config.ts, or catch the error if it is expected",
  ],
  "handler-failed/ended": (_args, { it, host }) => [
    `The account of ${it} ends as soon as it starts, so ${host.label} starts it again and again.`,
    "keep the promise of startAccount pending until its abortSignal fires",
  ],
  "handler-failed/misprint": ({ isStop, answer }, topic) => [
    `${who(topic, isStop)} answered: ${answer}`,
    "await each promise, and put into the text only values that are there, as strings",
  ],

  "handler-dropped/refused": (args, about) => {
    const [{ it, kind, host }, [what, fix]] = [about, explain(args, about)];
    const never = `never ${kind === "skill" ? "offers" : "runs"} ${it}${AT_TIMES[args.why.kind] ?? ""}`;
    const effect = args.why.kind === "refused-once" ? `refuses one registration of ${it}` : never;
    return [`${host.label} ${effect}. ${withoutStop(what)}.`, fix];
  },
  "host-crashed/handler": ({ detail }, { it, host: { wording } }) => [
    `${opening(it)} takes ${wording.process} down: ${detail}`,
    wording.keepAlive.plugin,
  ],
  "handler-failed/blocks": ({ thrown, fields, effect, why, doubt }, { it, host }) => {
    const returned = fields.length > 0 ? `returned ${fields.join(", ") || "a bare value"}` : "did not settle in time";
    return [
      `${opening(it)} ${thrown === undefined ? returned : `threw: ${thrown}`}.${blocking(effect)}`,
      doubt
        ? "if it is meant to stop such calls, nothing is wrong; otherwise give it settings under which other tools may run"
        : ((why && explain({ why }, { host })[1]) ??
          "catch its errors, and return nothing where it has nothing to decide"),
    ];
  },
  "handler-failed/lost": (args, about) => {
    const [what, fix] = explain(args, about);
    return [`${about.host.label} loses the answer of ${about.it}. ${withoutStop(what)}.`, fix];
  },
  "grant-needed": ({ setting }, { it, host }) => [
    `${host.label} runs ${it} only where the installation grants access to conversations.`,
    `tell the plugin's users to set ${setting} to true; the same under hostConfig in dispatch-probe.config.ts ends this warning`,
  ],
  "handler-dropped/logged": ({ said }, { host, plugin }) => [
    `${host.label} refuses something that ${plugin.id} registers: ${said}`,
    `correct that registration, or ${host.wording.manifest}, as the message says`,
  ],
  "handler-dropped/absent-api": ({ paths }, { host, plugin }) => [
    `${plugin.id} looks for ${paths.join(", ")}, which ${host.label} does not have, so what depends on that is lost.`,
    "use what this release offers in its place; if the plugin already falls back on that, nothing is wrong",
  ],
};

function who({ it }: Topic, isStop: boolean | undefined): string {
  return `${opening(it)}${isStop ? ", as it stopped," : ""}`;
}

function blocking(effect: string | undefined): string {
  return effect ? ` While it runs, a known-good tool of another plugin cannot be called: ${effect}` : "";
}
