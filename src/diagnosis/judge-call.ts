import type { CallEvidence } from "../evidence/call.ts";
import { argumentsIn, denialsOf, proofOf } from "../evidence/proof.ts";
import { registeredNames, type Subject } from "../evidence/subject.ts";
import { absenceOf } from "../rules/absence.ts";
import { caughtFailure, hasStoppedEarly, mayHaveStoppedEarly, readsAsFailure } from "../rules/answer.ts";
import { crashOfCall } from "../rules/crashes.ts";
import type { JudgedCall, RanCall } from "../rules/facts.ts";
import { type Finding, isError, type Stages, verdictOf } from "../rules/finding.ts";
import { answerRules } from "../rules/table/agent.ts";
import { callRules, disruptionRules, unrunCallRules } from "../rules/table/call.ts";
import { requestRules } from "../rules/table/request.ts";
import {
  describeAbsence,
  describeDisagreement,
  describeRefusal,
  describeUnowned,
  describeUnrun,
} from "../wording/notes.ts";
import { checkRegistration, find, gravest } from "./find.ts";

interface Hearing {
  findings: Finding[];
  hasSucceeded?: boolean;
  /** For the case that it is refused or unprobed. */
  note: string;
}

/** A dispatch is: offered to the model, run once by its own plugin, audited, and its result seen by the model. */
export function judgeCall(call: CallEvidence, subject: Subject | undefined): JudgedCall {
  const plugin = subject?.plugin;
  const executed = call.executions ? call.executions.some((run) => run.plugin === plugin?.id) : call.hooks.before > 0;
  const hasRun = subject !== undefined && (executed || call.disruption !== undefined);
  const { findings, hasSucceeded, note }: Hearing = !subject
    ? { findings: [], note: describeUnowned(call) }
    : hasRun
      ? hearRun(ranCall(call, subject), subject)
      : hearAbsence(call, subject);
  const stages: Stages = {
    registered: !plugin ? false : plugin.registration ? registeredNames(plugin).includes(call.tool) : null,
    declared: plugin?.manifest.declaredTools?.includes(call.tool) ?? false,
    offered: call.model.offered || call.disruption !== undefined,
    executed,
    // A row also exists for a tool that the host never found, and a result is then the host's complaint.
    audited: call.isUnaudited ? null : executed && call.audit.length === 1,
    delivered:
      executed &&
      call.model.result !== undefined &&
      call.reply !== undefined &&
      !call.disruption &&
      !findings.some((found) => ["bad-result", "tool-crashed"].includes(found.code) && isError(found)),
  };
  const unconfirmed = (["offered", "audited", "delivered"] as const).filter((stage) => stages[stage] === false);
  const witnessesDisagree = (hasSucceeded && unconfirmed.length > 0 && !findings.some(isError)) || undefined;
  const verdict = verdictOf(findings, [hasRun && !witnessesDisagree && (hasSucceeded ? "dispatched" : "refused")]);
  const isExplained = verdict === "refused" || verdict === "unprobed";
  return {
    plugin: plugin?.id,
    evidence: call,
    ...proofOf(call, plugin),
    verdict,
    stages,
    findings: findings.map((found) => ({ ...found, stages, forms: [call.form] })),
    note: witnessesDisagree ? describeDisagreement(call, unconfirmed) : isExplained ? note : undefined,
    witnessesDisagree,
  };
}

function ranCall(call: CallEvidence, subject: Subject): RanCall {
  const execution = call.executions?.find((run) => run.plugin === subject.plugin.id);
  const { outcome } = execution ?? {};
  const [row] = call.audit;
  if (outcome?.kind === "threw") return { ...subject, call, execution, answer: outcome.message, hasFailed: true };
  const answer = outcome ? outcome.text || outcome.data : (row?.error ?? call.model.result?.text ?? "");
  const isMarked = call.isUnaudited
    ? call.model.result?.isHostError
    : row?.outcome === "failure" || outcome?.flagsError;
  return { ...subject, call, execution, answer, hasFailed: isMarked === true };
}

function hearRun(ran: RanCall, subject: Subject): Hearing {
  const { call, answer } = ran;
  const rules = call.disruption ? disruptionRules : { ...callRules, ...answerRules, ...requestRules };
  const findings = gravest(find(rules, ran, subject, { tool: call.tool }));
  // A probe asserts the effect itself, so a connection that its tool did without, as for telemetry, does not count.
  const wasStopped = denialsOf(call.sharesDenials ? { ...call, denials: [] } : call).some(
    ({ act }) => call.invented || act !== "connect",
  );
  const crash = crashOfCall(ran);
  const hasFailed =
    ran.hasFailed ||
    wasStopped ||
    call.disruption !== undefined ||
    findings.some(({ args }) => args?.doubt === "denial" || args?.doubt === "missing-setting") ||
    hasStoppedEarly(ran) ||
    (crash !== undefined &&
      (crash.isFinal || crash.crash.endedRun === true || argumentsIn(answer, call.args).length === 0));
  const caught = hasFailed ? undefined : caughtFailure(ran);
  const hasSucceeded = !hasFailed && caught === undefined && !readsAsFailure(ran) && !mayHaveStoppedEarly(ran);
  return { findings, hasSucceeded, note: describeRefusal(ran, findings, caught) };
}

function hearAbsence(call: CallEvidence, subject: Subject): Hearing {
  const note = describeUnrun(call, subject.host.label);
  const known = checkRegistration(subject).filter(isError);
  const own = known.filter(({ tool }) => tool === call.tool);
  const causes = own.length > 0 ? own : subject.plugin.failure ? known : [];
  if (causes.length > 0) return { findings: causes, note };
  const absence = call.model.offered || call.wasCutOff ? undefined : absenceOf(subject, call.tool);
  if (absence) return { findings: [], note: describeAbsence(absence) };
  return { findings: gravest(find(unrunCallRules, { ...subject, call }, subject, { tool: call.tool })), note };
}
