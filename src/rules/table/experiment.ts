import type { CallEvidence } from "../../evidence/call.ts";
import { routeOf } from "../../evidence/exchange.ts";
import { argumentsIn, denialsOf } from "../../evidence/proof.ts";
import { isAction } from "../../evidence/selectors.ts";
import { FAILURE } from "../../evidence/stand-in.ts";
import { patternOf, shorten } from "../../system/values.ts";
import type { Experiment, JudgedCall } from "../facts.ts";
import { doubtIf, type Rule, rulesOver } from "../rule.ts";

const { error, warning } = rulesOver<Experiment>();
const MAIN_TEXT = /^(text|content|body|value)$/i;

/** For calls that differ in one thing, or that follow each other. */
export const experimentRules = {
  "choice-refused": warning(
    on("choice", ({ call, control, parameter }) => {
      const { args, executions } = call.evidence;
      const value = args[parameter];
      const others = Object.keys(args).filter((name) => name !== parameter);
      const [read = [], readByControl = []] = [executions, control.evidence.executions].map((runs) => runs?.[0]?.reads);
      // A switch that is off may be a consent that is missing, and an action may need more than its name. A level such
      // as "error" may only be echoed.
      const isOwnFault =
        value !== false &&
        isListed(value, call.evidence.model.offeredSchema) &&
        !answerOf(call)
          .toLowerCase()
          .startsWith(`${String(value).toLowerCase()}:`) &&
        read.every((name) => readByControl.includes(name)) &&
        !blamesAnyOf(others, call) &&
        (!isAction(parameter) || answerOf(call).includes(String(value)));
      if (control.verdict !== "dispatched" || denialsOf(call.evidence).length > 0 || !isOwnFault) return undefined;
      return { parameter, refused: value, working: control.evidence.args[parameter], answer: shown(call) };
    }),
  ),

  "round-trip-failed/id": warning(
    on("given-id", ({ call, control, giver, parameter }) => {
      const [said, saidOfUnknown] = [call, control].map((each) =>
        answerOf(each).replaceAll(String(each.evidence.args[parameter]), ""),
      );
      const others = Object.keys(call.evidence.args).filter((name) => name !== parameter && !isAction(name));
      const isAsUnknown = call.verdict === "refused" && said === saidOfUnknown && denialsOf(call.evidence).length === 0;
      const isAboutIt = said !== answerOf(call) || others.length === 0 || /not found|no such|unknown/i.test(said);
      return isAsUnknown && isAboutIt && !blamesAnyOf(others, call)
        ? { giver, parameter, answer: shown(call) }
        : undefined;
    }),
  ),
  "round-trip-failed/value": warning(
    on("read-back", ({ call, values, readers, shownOfOthers }) => {
      const { reads = [], readEverything } = call.evidence.executions?.[0] ?? {};
      // Every action of a tool is sent all parameters, so only its answer shows which of them this one took.
      const isTaken = (name: string): boolean =>
        call.action ? answerOf(call).includes(values[name] ?? "") : readEverything === true || reads.includes(name);
      const names = Object.keys(values).filter((name) => !readers.some((each) => wasSent(each.call, values[name])));
      const lost = names.filter(
        (name) => !readers.some((each) => answerOf(each.call, "whole").includes(values[name] ?? "")),
      );
      const isAllLost = lost.length === names.length;
      const [found] = readers.flatMap(({ call: read, scope, before }) => {
        const missed = lost.filter(
          (name) =>
            isTaken(name) &&
            scope !== "some" &&
            (shownOfOthers.includes(`${read.evidence.tool} ${name}`) ||
              (isAllLost && MAIN_TEXT.test(name) && (scope === "one" || before === answerOf(read)))),
        );
        return missed.length > 0 ? { names: missed, reader: read.evidence.tool, answer: shown(read) } : [];
      });
      return found;
    }),
  ),

  "bad-result/unshown-id": warning(
    on("unshown-id", ({ taker, parameter, call }) => ({ taker, parameter, forms: [call.evidence.form] })),
  ),

  "failure-hidden": warning(
    on("failure", ({ call, control }) => {
      const { requests, audit, executions } = call.evidence;
      const failed = requests.find(({ standInAnswer }) => standInAnswer?.body === FAILURE.body);
      const outcome = executions?.[0]?.outcome;
      if (!failed || outcome?.kind !== "returned" || outcome.flagsError || audit[0]?.outcome !== "success")
        return undefined;
      // A tool that goes on to write may well do without what it had only looked up.
      const later = call.requests.slice(requests.indexOf(failed) + 1);
      const isWrite = ({ method, url, carries }: (typeof later)[number]): boolean =>
        method !== "GET" && carries.length > 0 && routeOf({ method, url }) !== routeOf(failed);
      if (later.some(isWrite)) return undefined;
      // What the service would have said is missing from it, and ids and times differ anyway.
      const [words = [], usual = []] = [call, control].map(
        (each): string[] => answerOf(each, "whole").match(/[\p{L}\d-]+/gu) ?? [],
      );
      const isNew = (word: string): boolean =>
        word === String(FAILURE.status) || (!usual.includes(word) && !/\d|^(undefined|null|NaN)$/.test(word));
      return words.some(isNew)
        ? undefined
        : { request: `${failed.method} ${shorten(failed.url, 200)}`, answer: shown(call) };
    }),
  ),

  "state-shared": error(
    on("overlap", ({ call: { evidence }, control }) => {
      const { overlapped } = evidence;
      const [found] = (overlapped ? [evidence, overlapped] : []).flatMap((own) =>
        [undefined, ...Object.keys(evidence.args)].flatMap((parameter) => {
          const other = own === evidence ? overlapped : evidence;
          const shows = (call: CallEvidence | undefined, of: CallEvidence | undefined): boolean =>
            call !== undefined && hasMark(call, parameter === undefined ? of?.conversation : of?.args[parameter]);
          const isMixedUp = shows(control.evidence, control.evidence) && shows(own, other) && !shows(own, own);
          // Two writes to one place, each of which then tells what is there, have the same look.
          const doubt = doubtIf({ intended: parameter !== undefined && own.executions?.[0]?.wroteFile });
          return isMixedUp ? { parameter, doubt, answer: shorten(own.model.result?.text ?? "", 200) } : [];
        }),
      );
      return found;
    }),
  ),
};

function on<Kind extends Experiment["kind"], Particulars>(
  kind: Kind,
  when: (experiment: Experiment & { kind: Kind }) => Particulars | undefined,
): Rule<Experiment, Particulars & {}>["when"] {
  return (experiment) =>
    experiment.kind === kind ? (when(experiment as Experiment & { kind: Kind }) ?? undefined) : undefined;
}

/** A value that the kit has made up for one branch of a union is none that the tool offers. */
function isListed(value: unknown, schema: unknown): boolean {
  const listing = new RegExp(`"(enum|const)":[^}]*${patternOf(JSON.stringify(value) ?? "")}`);
  return value === true || (schema ? listing.test(JSON.stringify(schema)) : !/probe-/.test(JSON.stringify(value)));
}

function hasMark({ model, requests }: CallEvidence, mark: unknown): boolean {
  const text = [model.result?.whole, ...requests.flatMap(({ url, headers, body }) => [url, headers, body])].join("\n");
  return (
    typeof mark === "string" &&
    mark.length > 3 &&
    text
      .split(mark)
      .slice(1)
      .some((rest) => !/^\d/.test(rest))
  );
}

/** Whether the refusal has the name or the value of one of these parameters. */
function blamesAnyOf(names: string[], call: JudgedCall): boolean {
  const words = answerOf(call).split(/[^\w$]+/);
  return (
    argumentsIn(answerOf(call), call.evidence.args).some((name) => names.includes(name)) ||
    names.some((name) => words.includes(name))
  );
}

function wasSent({ evidence }: JudgedCall, value: unknown): boolean {
  return Object.values(evidence.args).includes(value);
}

function answerOf({ evidence }: JudgedCall, part: "text" | "whole" = "text"): string {
  return evidence.model.result?.[part] ?? "";
}

function shown(call: JudgedCall): string {
  return shorten(answerOf(call), 200);
}
