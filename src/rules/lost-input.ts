import { isDeepStrictEqual } from "node:util";
import type { Form } from "../evidence/forms.ts";
import { parametersOf } from "../evidence/parameters.ts";
import type { RegisteredTool } from "../evidence/plugin.ts";
import { argumentsIn } from "../evidence/proof.ts";
import { shorten, unique } from "../system/values.ts";
import type { JudgedCall, ToolUse } from "./facts.ts";
import { isError } from "./finding.ts";
import { doubtIf, type Remarks } from "./rule.ts";

export interface LostInput extends Remarks {
  names: string[];
  usedIn: Form;
  lostIn: Form;
  answer: string;
  fix: string;
}

/** Holds the same call in two forms against each other: one used an argument that no call in the other ever read. */
export function lostInputOf(
  tool: RegisteredTool | undefined,
  { firstCalls, readsByForm }: ToolUse,
): LostInput | undefined {
  const { required } = parametersOf(tool?.schema);
  const calls = [...firstCalls.values()];
  const losses = calls.flatMap((losing) =>
    calls
      .filter((using) => using !== losing && isDeepStrictEqual(using.evidence.args, losing.evidence.args))
      .flatMap((using) => lossBetween(using, losing, readsByForm.get(losing.evidence.form), required) ?? []),
  );
  losses.push(...gapsInAnswers(calls));
  const worst = losses.find(({ doubt }) => !doubt) ?? losses[0];
  const forms = losses.flatMap((loss): Form[] => (loss.doubt === worst?.doubt ? (loss.forms ?? []) : []));
  return worst && { ...worst, forms: unique(forms) };
}

/**
 * A value that is only logged has been read, too. So where the native and the text formats give the same answer, but one
 * has a gap where the other has an argument, that argument is lost. Text formats that differ show only a changed state.
 */
function gapsInAnswers(calls: JudgedCall[]): LostInput[] {
  const natives = calls.filter(({ evidence }) => evidence.form === "tool");
  const texts = calls.filter((call) => !natives.includes(call));
  const sides: [JudgedCall[], JudgedCall[]][] = [
    [natives, texts],
    [texts, natives],
  ];
  return sides.flatMap(([using, losing]) => {
    const carried = losing[0]?.evidence.executions?.[0]?.handover?.carried ?? [];
    const lost = carried.filter(
      (name) => using.length > 0 && using.every((one) => losing.every((other) => hasGapFor(name, one, other))),
    );
    return using[0] && lost.length > 0 ? losing.map((call) => lossOf(lost, using[0] ?? call, call, true)) : [];
  });
}

function hasGapFor(name: string, using: JudgedCall, losing: JudgedCall): boolean {
  const value = using.evidence.args[name];
  if (typeof value !== "string" || value.length < 4 || value !== losing.evidence.args[name]) return false;
  const [before = "", after] = answerIn(using).split(value);
  const answer = answerIn(losing);
  const isAlike =
    before.trim().length > 2 && answer.startsWith(before.trim()) && answer.trimEnd().endsWith(after?.trim() ?? "");
  const areDispatched = using.verdict === "dispatched" && losing.verdict === "dispatched";
  return areDispatched && after !== undefined && isAlike && !argumentsIn(answer, using.evidence.args).includes(name);
}

function answerIn({ evidence }: JudgedCall): string {
  const outcome = evidence.executions?.[0]?.outcome;
  return (outcome?.kind === "returned" ? outcome.text : outcome?.message) ?? "";
}

function lossBetween(
  using: JudgedCall,
  losing: JudgedCall,
  everRead: Set<string> | undefined,
  required: string[],
): LostInput | undefined {
  const [used, lost] = [using, losing].map(({ evidence }) => evidence.executions?.[0]);
  if (!used?.handover || !lost?.handover || lost.readEverything || losing.findings.some(isError)) return undefined;
  const { args } = losing.evidence;
  const [shown = [], shownAnyway = []] = [using, losing].map(({ evidence, requests }) => [
    ...argumentsIn(evidence.model.result?.whole ?? "", args),
    ...requests.flatMap(({ carries }) => carries),
  ]);
  const { carried, isDocumented } = lost.handover;
  const unread = carried.filter((name) => !everRead?.has(name) && !shownAnyway.includes(name));
  const missed = unread.filter((name) => used.reads.includes(name) || shown.includes(name));
  const differs = answerIn(losing) !== answerIn(using) || missed.some((name) => shown.includes(name));
  const lostAll = missed.length > 0 && unread.length === carried.length;
  const lostNeeded = differs && missed.some((name) => required.includes(name) || shown.includes(name));
  // Two calls that stop alike, as for a missing key, never got as far as their input.
  if (!(lostNeeded || (lostAll && (differs || losing.verdict === "dispatched")))) return undefined;
  return lossOf(missed, using, losing, differs || isDocumented);
}

function lossOf(names: string[], using: JudgedCall, losing: JudgedCall, isCertain: boolean): LostInput {
  const { form, executions } = losing.evidence;
  return {
    names,
    usedIn: using.evidence.form,
    lostIn: form,
    answer: shorten(answerIn(losing), 200),
    fix: executions?.[0]?.handover?.fix ?? "",
    doubt: doubtIf({ "either-way": !isCertain }),
    stages: losing.stages,
    forms: [form],
  };
}
