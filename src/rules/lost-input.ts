// The same call in another form is the experiment that shows whether a form's input gets to the tool.
import { isDeepStrictEqual } from "node:util";
import type { Misrouting } from "../evidence/cause.ts";
import { routeOf } from "../evidence/exchange.ts";
import type { Form } from "../evidence/forms.ts";
import { parametersOf } from "../evidence/parameters.ts";
import type { RegisteredTool } from "../evidence/plugin.ts";
import { argumentsIn } from "../evidence/proof.ts";
import { shorten } from "../system/values.ts";
import type { JudgedCall, ToolUse } from "./facts.ts";
import { isError } from "./finding.ts";
import { doubtIf, type Remarks } from "./rule.ts";

export interface LostInput extends Remarks {
  names: string[];
  /** Absent if no other form ran. */
  usedIn?: Form;
  lostIn: Form;
  answer: string;
  why: Misrouting;
}

type Loss = Pick<LostInput, "names" | "usedIn" | "doubt">;

export function lostInputOf(
  tool: RegisteredTool | undefined,
  { firstCalls, readsByForm }: ToolUse,
  lacksSettings: boolean,
): LostInput | undefined {
  const { required } = parametersOf(tool?.schema);
  const calls = [...firstCalls.values()];
  const losses = calls.flatMap((losing): LostInput[] => {
    const { form, args, executions: [{ handover, readEverything } = {}] = [] } = losing.evidence;
    if (!handover || losing.findings.some(isError)) return [];
    const { carried, cause: why } = handover;
    const others = calls.filter((call) => call !== losing && isDeepStrictEqual(call.evidence.args, args));
    const unshown = carried.filter((name) => !shownBy(losing).includes(name));
    const unread = readEverything ? [] : unshown.filter((name) => !readsByForm.get(form)?.has(name));
    const isAllUnread = unread.length === carried.length;
    const mayNeedNone = why.kind === "no-parameters" || lacksSettings;
    const found = [
      ...others.map((using) => unreadLoss(using, losing, { unread, isAllUnread, required, mayNeedNone })),
      readLoss(losing, others, unshown, why),
      effectLoss(losing, others, unshown),
      calls.length === 1 && isAllUnread && losing.verdict === "dispatched"
        ? { names: unread.filter((name) => required.includes(name)), doubt: "one-form" as const }
        : undefined,
    ];
    const answer = shorten(answerIn(losing), 200);
    return found.flatMap((loss) =>
      loss?.names.length ? { ...loss, lostIn: form, answer, why, stages: losing.stages } : [],
    );
  });
  const worst = losses.find(({ doubt }) => !doubt) ?? losses[0];
  const forms = new Set(losses.filter(({ doubt }) => doubt === worst?.doubt).map(({ lostIn }) => lostIn));
  return worst && { ...worst, forms: [...forms] };
}

/** One form used an argument that no call in the other ever read. */
function unreadLoss(
  using: JudgedCall,
  losing: JudgedCall,
  {
    unread,
    isAllUnread,
    required,
    mayNeedNone,
  }: { unread: string[]; isAllUnread: boolean; required: string[]; mayNeedNone: boolean },
): Loss | undefined {
  const shown = shownBy(using);
  const names = unread.filter((name) => using.evidence.executions?.[0]?.reads.includes(name) || shown.includes(name));
  const differs = answerIn(losing) !== answerIn(using) || names.some((name) => shown.includes(name));
  const lostNeeded = differs && names.some((name) => required.includes(name) || shown.includes(name));
  // Two calls that fail alike, as for a missing key, never got as far as their input.
  if (!lostNeeded && !(isAllUnread && (differs || hasAnswered(losing)))) return undefined;
  return {
    names,
    usedIn: using.evidence.form,
    doubt: doubtIf({ "either-way": !differs && mayNeedNone }),
  };
}

/** A value that is only logged, or not taken apart, has been read too. Then only the answers show that it is lost. */
function readLoss(losing: JudgedCall, others: JudgedCall[], unshown: string[], why: Misrouting): Loss | undefined {
  const opposite = others.filter((call) => isNative(call) !== isNative(losing));
  // Text formats that differ from each other show only a changed state.
  const alike = [losing, ...others.filter((call) => !opposite.includes(call))];
  const [first, second] = others;
  const isLost = (name: string): boolean =>
    (opposite.length > 0 && opposite.every((using) => alike.every((call) => hasGapFor(name, using, call)))) ||
    (why.kind === "words-joined" &&
      first !== undefined &&
      second !== undefined &&
      differsFromBoth(name, losing, first, second));
  return { names: unshown.filter(isLost), usedIn: opposite[0]?.evidence.form };
}

/** The answers agree, and only what was sent or stored lacks a value. A file may be a log, which proves less. */
function effectLoss(losing: JudgedCall, others: JudgedCall[], unshown: string[]): Loss | undefined {
  const opposite = others.filter((call) => isNative(call) !== isNative(losing));
  if (opposite.length === 0 || ![losing, ...opposite].every(hasAnswered)) return undefined;
  const routes = losing.requests.map(routeOf);
  const isSent = (name: string, { requests }: JudgedCall): boolean =>
    requests.some((sent) => sent.carries.includes(name) && routes.includes(routeOf(sent)));
  const unsent = unshown.filter((name) => opposite.every((using) => isSent(name, using)));
  // A store that keeps each value once gains it only in the first form.
  const hasStored = storedBy(losing) !== undefined && opposite.length > 1;
  const unstored = unshown.filter((name) => hasStored && opposite.every((using) => storedBy(using)?.includes(name)));
  // In a text form, the kit may have put the value in the wrong place.
  const doubt = doubtIf({ "either-way": unsent.length === 0 || !isNative(losing) });
  return { names: unsent.length > 0 ? unsent : unstored, usedIn: opposite[0]?.evidence.form, doubt };
}

function isNative({ evidence }: JudgedCall): boolean {
  return evidence.form === "tool";
}

function storedBy({ evidence }: JudgedCall): string[] | undefined {
  return evidence.executions?.[0]?.handover?.stored;
}

function differsFromBoth(name: string, losing: JudgedCall, one: JudgedCall, other: JudgedCall): boolean {
  const answerAlike = answerIn(one) === answerIn(other) && answerIn(one) !== answerIn(losing);
  return answerAlike || (shownBy(one).includes(name) && shownBy(other).includes(name));
}

/** Whether two answers are the same but for an argument, which only one of them has. */
function hasGapFor(name: string, using: JudgedCall, losing: JudgedCall): boolean {
  const value = using.evidence.args[name];
  if (typeof value !== "string" || value.length < 4 || shownBy(losing).includes(name)) return false;
  const [before = "", after] = answerIn(using)
    .split(value)
    .map((part) => part.trim());
  const answer = answerIn(losing).trim();
  const isAlike = after !== undefined && before + after !== "" && answer.startsWith(before) && answer.endsWith(after);
  return isAlike && hasAnswered(using) && hasAnswered(losing);
}

/** Its verdict would not do, since its words have a part in that. */
function hasAnswered({ evidence: { executions, denials, blockedHosts } }: JudgedCall): boolean {
  const outcome = executions?.[0]?.outcome;
  return outcome?.kind === "returned" && !outcome.flagsError && denials.length + blockedHosts.length === 0;
}

/** The arguments whose values are in a call's result or requests, or that it added to a file. */
function shownBy(call: JudgedCall): string[] {
  const { model, args } = call.evidence;
  const sent = call.requests.flatMap(({ carries }) => carries);
  return [...argumentsIn(model.result?.whole ?? "", args), ...sent, ...(storedBy(call) ?? [])];
}

function answerIn({ evidence }: JudgedCall): string {
  const outcome = evidence.executions?.[0]?.outcome;
  return (outcome?.kind === "returned" ? outcome.text : outcome?.message) ?? "";
}
