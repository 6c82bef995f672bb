import type { Crash } from "../../evidence/call.ts";
import { handlerKinds, jobKinds } from "../../evidence/handler.ts";
import { placeOf, type Subject } from "../../evidence/subject.ts";
import { shorten, unique } from "../../system/values.ts";
import { unsharedIn } from "../copies.ts";
import { crashOfHandler, hasWrongCode, shown } from "../crashes.ts";
import type { RanHandler, SeenHandler } from "../facts.ts";
import { misprintIn } from "../gaps.ts";
import { because, doubtIf, doubtOver, type Remarks, rulesOver } from "../rule.ts";

const ran = rulesOver<RanHandler>();
const { error, warning } = rulesOver<SeenHandler>();

/** For one run of a handler. The first that fits is the cause. */
export const runRules = {
  "handler-failed/hung": ran.error((facts) => {
    const { outcome, isStop, wentOutside, readMadeUpInput } = facts.run;
    if (outcome?.kind !== "hung") return undefined;
    const { afterMs, hasReturned, isInBackground } = outcome;
    const doubt = doubtIf({
      background: isInBackground,
      "missing-service": wentOutside,
      "made-up-input": readMadeUpInput,
    });
    return unlessDenied(facts, { isStop, afterMs, hasReturned, doubt, effect: effectOf(facts) });
  }),
  "handler-failed/crashed": ran.error((facts) => {
    const { run, plugin } = facts;
    const { crash, isFinal, doubt: usual } = crashOfHandler(run, plugin) ?? {};
    if (!crash || usual === "stand-in") return undefined;
    const doubt = usual === "recovered" && losesMessages(facts, crash) ? undefined : usual;
    const location = placeOf(crash, plugin);
    return unlessDenied(facts, {
      isStop: run.isStop,
      crash: shown(crash),
      isFinal,
      doubt,
      location,
      effect: effectOf(facts),
    });
  }),
  // A request may be refused with a throw, but the host holds it against anything else.
  "handler-failed/threw": ran.warning((facts) => {
    const { outcome, isStop, readMadeUpInput } = facts.run;
    if (outcome?.kind !== "threw" || readMadeUpInput || crashOfHandler(facts.run, facts.plugin)) return undefined;
    if (jobKinds.includes(facts.handler.kind)) return undefined;
    return unlessDenied(facts, { isStop, thrown: shorten(outcome.message, 300) });
  }),
  // With settings or a service that are not real, an account that hands nothing back may have given up for good reason.
  "handler-failed/ended": ran.error((facts) => {
    const { run, handler, plugin } = facts;
    if (!handler.isRestarted || run.outcome?.kind !== "returned" || !run.outcome.hasEnded) return undefined;
    const mayHaveGivenUp = Object.keys(run.outcome.fields).length === 0;
    const doubt = doubtIf({
      "missing-service": mayHaveGivenUp && run.wentOutside,
      "made-up-setting": mayHaveGivenUp && plugin.madeUp,
      "missing-setting": mayHaveGivenUp && plugin.manifest.decidingSettings.length > 0,
    });
    return unlessDenied(facts, { doubt });
  }),
  "handler-failed/misprint": ran.error((facts) => {
    const { run } = facts;
    if (run.outcome?.kind !== "returned" || run.outcome.declined) return undefined;
    // A field that is not text, such as a whole message, may only be passing another plugin's words on.
    const texts = Object.values(run.outcome.fields).filter((text) => !/^(\{"|\[[{"])/.test(text));
    const text = texts.find((each) => misprintIn(each, run)) ?? texts.find((each) => /\bundefined\b/.test(each));
    if (text === undefined) return undefined;
    const { print, isSeen } = misprintIn(text, run) ?? {};
    const doubt = doubtIf({ "own-words": !isSeen, "stand-in": run.wentOutside && print !== "[object Promise]" });
    return unlessDenied(facts, { isStop: run.isStop, answer: shorten(text, 150), doubt });
  }),
};

/** For a handler, whatever its single runs show. */
export const handlerRules = {
  "service-not-shared/late": error(({ handler: { registeredBy: service } }) =>
    service === undefined ? undefined : { service },
  ),
  "handler-dropped/refused": error(({ handler: { kind, dropped, registeredBy } }) => {
    const found = registeredBy === undefined ? because(dropped) : undefined;
    // The host may keep a kind that the kit does not know in another place.
    const isUnsure = dropped?.kind === "not-held" && !dropped.said && !handlerKinds.includes(kind);
    return found && isUnsure ? { ...found, doubt: "either-way" as const } : found;
  }),
  "host-crashed/handler": error(({ handler: { endedHost: detail, deniedBeforeEnding, runs, kind } }) => {
    const doubt = doubtIf({ "stand-in": kind === "channel" && runs.some((run) => run.metStandIn) });
    return detail === undefined ? undefined : { detail, doubt, ...doubtOver(deniedBeforeEnding) };
  }),
  "service-not-shared/copies": error(({ plugin, handler }) => unsharedIn(plugin, handler.kind, handler.name)),
  // A guard may mean to stop a tool that it does not know, and a router to pick a model that is not there in this run.
  "handler-failed/blocks": error(({ plugin, handler }) => {
    const { blocks, runs, lost, isAnswerUnknown } = handler;
    if (blocks === undefined) return undefined;
    const outcomes = runs.flatMap(({ outcome }) => outcome ?? []);
    const threw = outcomes.find((outcome) => outcome.kind === "threw");
    const fields = outcomes.flatMap((outcome) => (outcome.kind === "returned" ? Object.keys(outcome.fields) : []));
    const mayLackSomething =
      plugin.madeUp !== undefined || plugin.manifest.decidingSettings.length > 0 || runs.some((run) => run.wentOutside);
    const isLost = lost !== undefined && !because(lost)?.doubt;
    const isMeant = threw || fields.length === 0 ? mayLackSomething : !isLost && !isAnswerUnknown;
    return {
      effect: effectOf({ handler }),
      thrown: threw && shorten(threw.message, 200),
      fields: unique(fields),
      why: lost,
      doubt: doubtIf({ meant: isMeant }),
    };
  }),
  "handler-failed/lost": error(({ handler }) => because(handler.lost)),
  "grant-needed": warning(({ handler: { neededGrant: setting } }) => (setting === undefined ? undefined : { setting })),
};

/** What the host calls an error, where no other finding tells of it. */
export const hostErrorRules = {
  "handler-dropped/logged": rulesOver<Subject>().error(({ plugin: { failure, hostErrors = [] } }) =>
    failure ? [] : hostErrors.map((said) => ({ said: shorten(said, 400) })),
  ),
  // A plugin for several releases asks for both the old name and the new.
  "handler-dropped/absent-api": rulesOver<Subject>().warning(
    ({ plugin: { failure, absentApi = [], handlers = [] } }) => {
      const crashes = handlers.flatMap(({ runs }) => runs.flatMap((run) => run.crashes));
      const paths = absentApi.filter((path) => !crashes.some((crash) => isOver(crash, path))).slice(0, 10);
      return paths.length > 0 && !failure ? { paths, doubt: "either-way" as const } : undefined;
    },
  ),
};

/** An account goes on after it has caught an error, but no data cures this one, and no message got past it. */
function losesMessages({ handler: { kind, name }, plugin }: RanHandler, crash: Crash): boolean {
  const incoming = plugin.handlers?.find((each) => each.kind === kind && each.name === `${name}/receive`);
  const isForAbsentApi = plugin.absentApi?.some((path) => isOver(crash, path));
  return crash.kind === "wrong-code" && isForAbsentApi === true && incoming?.runs.length === 0;
}

function isOver({ message }: Crash, absentPath: string): boolean {
  return message.includes(`${absentPath.split(".").at(-1)} is not a function`);
}

/** What became of a known-good call that the handler blocks. */
function effectOf({ handler: { blocks } }: Pick<SeenHandler, "handler">): string | undefined {
  return blocks && shorten(blocks, 300);
}

/** As for a tool, a failure after a denial in its own run is no finding, and after an earlier one it is in doubt. */
function unlessDenied<Particulars>(
  { run, plugin }: RanHandler,
  found: Particulars & Remarks,
): (Particulars & Remarks) | undefined {
  if (hasWrongCode(run.crashes)) return found;
  return run.denials ? undefined : { ...found, ...(!found.doubt && doubtOver(plugin.denials)) };
}
